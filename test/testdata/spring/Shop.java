package shop;

import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.apache.rocketmq.client.producer.SendResult;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.spring.annotation.RocketMQTransactionListener;
import org.apache.rocketmq.spring.core.RocketMQLocalTransactionListener;
import org.apache.rocketmq.spring.core.RocketMQLocalTransactionState;
import org.apache.rocketmq.spring.core.RocketMQTemplate;
import org.apache.rocketmq.spring.support.RocketMQHeaders;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.messaging.Message;
import org.springframework.messaging.support.MessageBuilder;

/**
 * A shop's order service. It sends lines of mode, destination and data, separated by tabs.
 * The mode is sync, or commit or rollback for a transactional message.
 */
@SpringBootApplication
public class Shop {
    /** The envelope of every message, whose key is the event id. */
    public static class Envelope {
        public String eventId = UUID.randomUUID().toString();
        public int version = 1;
        public Map<?, ?> data;
    }

    @RocketMQTransactionListener
    public static class Transactions implements RocketMQLocalTransactionListener {
        @Override
        public RocketMQLocalTransactionState executeLocalTransaction(Message message, Object argument) {
            return checkLocalTransaction(message);
        }

        @Override
        public RocketMQLocalTransactionState checkLocalTransaction(Message message) {
            boolean commit = "commit".equals(message.getHeaders().get("mode"));
            return commit ? RocketMQLocalTransactionState.COMMIT : RocketMQLocalTransactionState.ROLLBACK;
        }
    }

    private static final ObjectMapper JSON = new ObjectMapper().enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS);

    public static void main(String[] args) throws Exception {
        RocketMQTemplate template = SpringApplication.run(Shop.class, args).getBean(RocketMQTemplate.class);
        ExecutorService senders = Executors.newFixedThreadPool(4);
        List<Future<SendResult>> results = new ArrayList<>();
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] field = line.split("\t");
            results.add(senders.submit(() -> send(template, field[0], field[1], field[2])));
        }
        for (Future<SendResult> result : results) {
            if (result.get().getSendStatus() != SendStatus.SEND_OK) {
                System.exit(1);
            }
        }
        // The application stays up, to tell the broker of any transaction whose end it has missed.
        System.out.println("All messages are sent");
    }

    private static SendResult send(RocketMQTemplate template, String mode, String destination, String data) throws Exception {
        Envelope envelope = new Envelope();
        envelope.data = JSON.readValue(data, Map.class);
        Message<Envelope> message =
                MessageBuilder.withPayload(envelope).setHeader(RocketMQHeaders.KEYS, envelope.eventId).setHeader("mode", mode).build();
        if (mode.equals("sync")) {
            return template.syncSend(destination, message);
        }
        return template.sendMessageInTransaction(destination, message, null);
    }
}
