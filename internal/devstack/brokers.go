package devstack

import (
	"maps"
	"net"
	"path/filepath"
	"strconv"

	"orderflow/deploy"
)

const (
	// The broker always opens a second port, this far from its own.
	fastChannelDistance = -2
	// A master and its slave each open a third.
	replicationDistance = 1
)

// SyncMaster returns the settings of a broker that answers a send only once its slave has it.
func SyncMaster() map[string]string {
	// The role alone waits for nobody: the master counts as the one copy that is asked for by default.
	return map[string]string{"brokerRole": "SYNC_MASTER", "totalReplicas": "2", "inSyncReplicas": "2"}
}

// AddBroker prepares another master. Start it, unless the stack is yet to be started.
func (s *Stack) AddBroker(name string) (Node, error) {
	return s.addBroker(name, s.rocketMQPath(name), 0, map[string]string{"brokerName": name})
}

// AddSlave is AddBroker for a slave of the first broker, which must be a [SyncMaster].
func (s *Stack) AddSlave() (Node, error) {
	return s.addBroker("slave", s.rocketMQPath("slave"), 0, map[string]string{"brokerRole": "SLAVE", "brokerId": "1"})
}

func (s *Stack) addBroker(name, home string, preferredPort int, own map[string]string) (Node, error) {
	port, err := freePort(preferredPort, fastChannelDistance, replicationDistance)
	if err != nil {
		return Node{}, err
	}
	settings := merged(map[string]string{
		"bindAddress":  loopback,
		"brokerIP1":    loopback,
		"brokerIP2":    loopback,
		"listenPort":   strconv.Itoa(port),
		"haListenPort": strconv.Itoa(port + replicationDistance),
		"namesrvAddr":  s.nameServerList(),
	}, s.brokerSettings, own)
	conf := filepath.Join(home, "broker.conf")
	server := s.newJavaServer(name, "-Xms256m", "-Xmx1g", "-Duser.home="+home,
		// The broker splits its store's path at commas. No clean path holds this instead.
		"-Drocketmq.broker.multiPathSplitter=//",
		"orderflow.LocalBroker", "-c", conf)
	// Otherwise each killed broker leaves a copy of RocksDB's library in the temporary folder.
	server.Env = append(server.Env, "ROCKSDB_SHAREDLIB_DIR="+home)
	server.readyOnceLogged("The local broker is ready")
	broker := Node{server, net.JoinHostPort(settings["bindAddress"], settings["listenPort"])}
	s.Brokers = append(s.Brokers, broker)
	return broker, writeFile(conf, deploy.BrokerConf+"\n"+properties(settings))
}

// merged returns all the settings. The last value of a key wins.
func merged(layers ...map[string]string) map[string]string {
	all := map[string]string{}
	for _, layer := range layers {
		maps.Copy(all, layer)
	}
	return all
}
