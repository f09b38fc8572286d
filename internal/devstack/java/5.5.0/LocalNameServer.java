package orderflow;

import org.apache.rocketmq.namesrv.NamesrvStartup;

/** The stock name server, which its bindAddress setting keeps on loopback. */
public class LocalNameServer {
    public static void main(String[] args) {
        NamesrvStartup.main(args);
    }
}
