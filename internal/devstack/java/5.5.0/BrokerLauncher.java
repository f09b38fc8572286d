package orderflow;

import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.remoting.RemotingClient;

/** Starts a broker and registers it with the name server. */
class BrokerLauncher {
    private static final int NAME_SERVER_WAIT_MILLIS = 5000;
    private static final int POLL_MILLIS = 10;

    static void start(BrokerController broker) throws InterruptedException {
        BrokerStartup.start(broker);
        // The stock registration races the connection to the name server, and after losing waits ten seconds.
        RemotingClient client = broker.getBrokerOuterAPI().getRemotingClient();
        for (int waited = 0; waited < NAME_SERVER_WAIT_MILLIS; waited += POLL_MILLIS) {
            if (!client.getAvailableNameSrvList().isEmpty()) {
                broker.registerBrokerAll(true, false, true);
                return;
            }
            Thread.sleep(POLL_MILLIS);
        }
    }
}
