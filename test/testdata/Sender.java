import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.rocketmq.client.producer.DefaultMQProducer;
import org.apache.rocketmq.client.producer.SendStatus;
import org.apache.rocketmq.common.compression.CompressionType;
import org.apache.rocketmq.common.message.Message;
import org.apache.rocketmq.common.message.MessageQueue;

/** Sends lines of queue, compression, tag, key and body, separated by tabs. Arguments: name server, topic. */
public class Sender {
    public static void main(String[] args) throws Exception {
        DefaultMQProducer producer = new DefaultMQProducer("java-shop");
        producer.setNamesrvAddr(args[0]);
        producer.setSendMsgTimeout(30_000);
        producer.setMaxMessageSize(64 << 20);
        producer.start();
        List<MessageQueue> queues = producer.fetchPublishMessageQueues(args[1]);
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] field = line.split("\t");
            producer.setCompressType(CompressionType.of(field[1]));
            Message message = new Message(args[1], field[2], field[3], field[4].getBytes(StandardCharsets.UTF_8));
            MessageQueue queue = queues.get(Integer.parseInt(field[0]) % queues.size());
            if (producer.send(message, queue).getSendStatus() != SendStatus.SEND_OK) {
                throw new IllegalStateException("not stored: " + line);
            }
        }
        producer.shutdown();
    }
}
