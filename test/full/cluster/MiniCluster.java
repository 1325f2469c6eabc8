import java.io.BufferedReader;
import java.io.File;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.protocol.CacheDirectiveInfo;
import org.apache.hadoop.hdfs.protocol.CachePoolInfo;
import org.apache.hadoop.io.nativeio.NativeIO;
import org.apache.hadoop.net.StaticMapping;

/**
 * Runs a real HDFS cluster on loopback, with three DataNodes in two racks. Executes one tab-separated command
 * per line of standard input, and shuts down at EOF.
 */
public class MiniCluster {

  /** Each DataNode has a distinct address, so that a split's hosts identify its DataNodes. */
  static final String[] DATANODE_HOSTS = { "127.0.0.2", "127.0.0.3", "127.0.0.4" };

  /**
   * Starts a DataNode on `host` in `rack`. Setting hosts and racks on `MiniDFSCluster.Builder` instead would
   * resolve every host name to 127.0.0.1.
   */
  static void startDataNode(MiniDFSCluster cluster, Configuration baseConf, String host, String rack)
    throws Exception {
    StaticMapping.addNodeToRack(host, rack);
    Configuration conf = new Configuration(baseConf);
    conf.set("dfs.datanode.hostname", host);
    for (String key : new String[] { "address", "http.address", "ipc.address" })
      conf.set("dfs.datanode." + key, host + ":0");
    cluster.startDataNodes(
      conf,
      1,
      null,
      true,
      null,
      null,
      null,
      null,
      null,
      false,
      true,
      true,
      null,
      null,
      null
    );
  }

  public static void main(String[] args) throws Exception {
    // At the default log level, the NameNode fails while logging its debug messages.
    org.apache.log4j.LogManager.getRootLogger().setLevel(org.apache.log4j.Level.OFF);
    // Lets DataNodes cache blocks without Hadoop's native library.
    NativeIO.POSIX.setCacheManipulator(new NativeIO.POSIX.NoMlockCacheManipulator());
    Configuration conf = new HdfsConfiguration();
    String[] properties = {
      "dfs.namenode.fs-limits.min-block-size",
      "512",
      "dfs.ls.limit",
      "4",
      "dfs.heartbeat.interval",
      "1",
      "dfs.datanode.max.locked.memory",
      "8m",
      "dfs.cachereport.intervalMsec",
      "200",
      "dfs.namenode.path.based.cache.refresh.interval.ms",
      "500",
      "dfs.client.use.datanode.hostname",
      "true",
      "dfs.namenode.datanode.registration.ip-hostname-check",
      "false",
      "dfs.namenode.redundancy.considerLoad",
      "false",
      "dfs.datanode.use.datanode.hostname",
      "true",
      // By default, closing a file waits 400 ms whenever its last block has not yet been reported to the
      // NameNode.
      "dfs.client.block.write.locateFollowingBlock.initial.delay.ms",
      "10",
      "dfs.client.block.write.locateFollowingBlock.retries",
      "12",
    };
    for (int i = 0; i < properties.length; i += 2) conf.set(properties[i], properties[i + 1]);
    MiniDFSCluster cluster = new MiniDFSCluster.Builder(conf, new File(args[0])).numDataNodes(0).build();
    try {
      for (int i = 0; i < DATANODE_HOSTS.length; i++) startDataNode(
        cluster,
        conf,
        DATANODE_HOSTS[i],
        i < 2 ? "/east" : "/west"
      );
      cluster.waitActive();
      DistributedFileSystem hdfs = cluster.getFileSystem();
      hdfs.addCachePool(new CachePoolInfo("pool"));
      System.out.println(cluster.getNameNodePort() + " " + cluster.getNameNode().getHttpAddress().getPort());
      BufferedReader in = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
      for (String line = in.readLine(); line != null; line = in.readLine()) System.out.println(
        executeCommand(line.split("\t"), cluster, hdfs)
      );
    } catch (Exception failure) {
      failure.printStackTrace();
    } finally {
      cluster.shutdown();
      Runtime.getRuntime().halt(0);
    }
  }

  static String executeCommand(String[] commandArgs, MiniDFSCluster cluster, DistributedFileSystem hdfs)
    throws Exception {
    switch (commandArgs[0]) {
      case "put":
        try (
          FSDataOutputStream out = hdfs.create(
            new Path(commandArgs[2]),
            true,
            4096,
            Short.parseShort(commandArgs[4]),
            Long.parseLong(commandArgs[3])
          )
        ) {
          Files.copy(Paths.get(commandArgs[1]), out);
        }
        return "ok";
      case "transactionId":
        return String.valueOf(cluster.getNamesystem().getEditLog().getLastWrittenTxId());
      case "deny":
        hdfs.setPermission(new Path(commandArgs[1]), new FsPermission((short) 0600));
        return "ok";
      case "cache":
        hdfs.addCacheDirective(
          new CacheDirectiveInfo.Builder()
            .setPath(new Path(commandArgs[1]))
            .setPool("pool")
            .setReplication((short) 1)
            .build()
        );
        return "ok";
      default:
        cluster.stopDataNode(Arrays.asList(DATANODE_HOSTS).indexOf(commandArgs[1]));
        return "ok";
    }
  }
}
