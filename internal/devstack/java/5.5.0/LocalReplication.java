package orderflow;

import java.io.IOException;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.apache.rocketmq.store.DefaultMessageStore;
import org.apache.rocketmq.store.config.BrokerRole;
import org.apache.rocketmq.store.config.MessageStoreConfig;
import org.apache.rocketmq.store.ha.DefaultHAService;

/**
 * Keeps the replication port on loopback, and closed on a broker that stands alone.
 * The stock service opens it on every interface, whatever the settings say.
 */
public class LocalReplication extends DefaultHAService {
    private boolean replicates;

    @Override
    public void init(DefaultMessageStore store) throws IOException {
        super.init(store);
        MessageStoreConfig config = store.getMessageStoreConfig();
        replicates = config.getBrokerRole() != BrokerRole.ASYNC_MASTER;
        try {
            Field address = AcceptSocketService.class.getDeclaredField("socketAddressListen");
            address.setAccessible(true);
            address.set(acceptSocketService, new InetSocketAddress(InetAddress.getLoopbackAddress(), config.getHaListenPort()));
        } catch (ReflectiveOperationException e) {
            throw new IOException("cannot keep replication on loopback", e);
        }
    }

    @Override
    public void start() throws Exception {
        if (replicates) {
            super.start();
        }
    }

    @Override
    public void shutdown() {
        if (replicates) {
            super.shutdown();
        }
    }
}
