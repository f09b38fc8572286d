package orderflow;

import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.remoting.RemotingClient;

/** The stock broker, less the waits at its start and its stop. */
public class LocalBroker {
    private static final int NAME_SERVER_WAIT_MILLIS = 5000;
    private static final int POLL_MILLIS = 10;

    public static void main(String[] args) throws InterruptedException {
        BrokerController broker = BrokerStartup.start(BrokerStartup.createBrokerController(args));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> stopAtOnce(broker)));
        register(broker);
        System.out.println("The local broker is ready");
    }

    // The stock registration races the connection to the name server, and after losing waits ten seconds.
    private static void register(BrokerController broker) throws InterruptedException {
        RemotingClient client = broker.getBrokerOuterAPI().getRemotingClient();
        for (int waited = 0; waited < NAME_SERVER_WAIT_MILLIS; waited += POLL_MILLIS) {
            if (!client.getAvailableNameSrvList().isEmpty()) {
                broker.registerBrokerAll(true, false, true);
                return;
            }
            Thread.sleep(POLL_MILLIS);
        }
    }

    // The stock stop waits for idle threads before it saves the offsets. Messages are on disk already.
    private static void stopAtOnce(BrokerController broker) {
        broker.getConsumerOffsetManager().persist();
        Runtime.getRuntime().halt(0);
    }
}
