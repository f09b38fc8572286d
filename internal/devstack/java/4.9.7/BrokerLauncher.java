package orderflow;

import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.remoting.RemotingServer;
import org.apache.rocketmq.store.DefaultMessageStore;

/** Starts a broker with its three ports on loopback. It registers with the name server as it starts. */
class BrokerLauncher {
    static void start(BrokerController broker) throws ReflectiveOperationException {
        Loopback.confine(broker.getRemotingServer());
        Loopback.confine((RemotingServer) Loopback.field(broker, "fastRemotingServer").get(broker));
        Loopback.confine(((DefaultMessageStore) broker.getMessageStore()).getHaService());
        BrokerStartup.start(broker);
    }
}
