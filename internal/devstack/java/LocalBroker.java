package orderflow;

import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;

/** The stock broker, on loopback, less the waits at its start and its stop. */
public class LocalBroker {
    public static void main(String[] args) {
        try {
            BrokerController broker = BrokerStartup.createBrokerController(args);
            BrokerLauncher.start(broker);
            Runtime.getRuntime().addShutdownHook(new Thread(() -> stopAtOnce(broker)));
            System.out.println("The local broker is ready");
        } catch (Exception e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1); // The broker's threads would keep the process alive.
        }
    }

    // The stock stop waits for idle threads before it saves the offsets. Messages are on disk already.
    private static void stopAtOnce(BrokerController broker) {
        broker.getConsumerOffsetManager().persist();
        Runtime.getRuntime().halt(0);
    }
}
