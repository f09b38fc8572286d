package orderflow;

import org.apache.rocketmq.store.ha.DefaultHAService;

/** Keeps the replication port closed. The stock service opens it on every interface, whatever the settings say. */
public class NoReplication extends DefaultHAService {
    @Override
    public void start() {}

    @Override
    public void shutdown() {}
}
