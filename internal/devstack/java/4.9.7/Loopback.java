package orderflow;

import io.netty.bootstrap.ServerBootstrap;
import java.lang.reflect.Field;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.apache.rocketmq.remoting.RemotingServer;
import org.apache.rocketmq.store.ha.HAService;

/**
 * Moves a server to loopback before it starts. RocketMQ 4.9 listens on every interface and has no
 * setting against that. If a field is missing, the exception keeps the server from starting.
 */
class Loopback {
    static void confine(RemotingServer server) throws ReflectiveOperationException {
        field(server, "serverBootstrap").set(server, new ServerBootstrap() {
            @Override
            public ServerBootstrap localAddress(SocketAddress address) {
                return super.localAddress(onLoopback(address));
            }
        });
    }

    static void confine(HAService replication) throws ReflectiveOperationException {
        Object acceptor = field(replication, "acceptSocketService").get(replication);
        Field address = field(acceptor, "socketAddressListen");
        address.set(acceptor, onLoopback((SocketAddress) address.get(acceptor)));
    }

    static Field field(Object owner, String name) throws NoSuchFieldException {
        Field field = owner.getClass().getDeclaredField(name);
        field.setAccessible(true);
        return field;
    }

    private static SocketAddress onLoopback(SocketAddress address) {
        return new InetSocketAddress(InetAddress.getLoopbackAddress(), ((InetSocketAddress) address).getPort());
    }
}
