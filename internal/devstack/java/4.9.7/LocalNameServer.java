package orderflow;

import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.namesrv.NamesrvStartup;

/** The stock name server, on loopback. The stock main method has no step between creating its server and starting it. */
public class LocalNameServer {
    public static void main(String[] args) {
        try {
            NamesrvController nameServer = NamesrvStartup.createNamesrvController(args);
            nameServer.initialize();
            Loopback.confine(nameServer.getRemotingServer());
            nameServer.start();
            System.out.println("The Name Server boot success");
        } catch (Exception e) {
            e.printStackTrace();
            Runtime.getRuntime().halt(1); // The name server's threads would keep the process alive.
        }
    }
}
