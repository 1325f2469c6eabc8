package inputformat.bridge.code;

/**
 * Loads and verifies Hadoop's largest classes on a second core, while the main thread compiles the user's
 * code and parses the configuration. No class is initialized, so preloading has no side effects and cannot
 * deadlock.
 */
public final class ClassPreloader {

  /** Class names relative to org.apache.hadoop, in the order in which planning loads them. */
  private static final String[] CLASS_NAMES = {
    "mapred.JobConf",
    "util.StringUtils",
    "util.Shell",
    "shaded.com.ctc.wstx.stax.WstxInputFactory",
    "shaded.com.ctc.wstx.sr.ValidatingStreamReader",
    "security.UserGroupInformation",
    "security.SecurityUtil",
    "metrics2.impl.MetricsSystemImpl",
    "metrics2.lib.MetricsRegistry",
    "metrics2.lib.MutableRate",
    "metrics2.lib.MutableQuantiles",
    "shaded.org.apache.commons.lang3.StringUtils",
    "shaded.org.apache.commons.lang3.ClassUtils",
    "net.NetUtils",
    "security.Groups",
    "mapreduce.Job",
    "mapreduce.lib.input.TextInputFormat",
    "fs.LocalFileSystem",
    "fs.RawLocalFileSystem",
    "fs.viewfs.ViewFileSystem",
    "fs.HarFileSystem",
    "hdfs.DistributedFileSystem",
    "hdfs.web.WebHdfsFileSystem",
    "io.compress.CompressionCodecFactory",
    "mapred.Counters",
    "mapreduce.lib.input.LineRecordReader",
    "io.Text",
  };

  private ClassPreloader() {}

  public static void preloadClasses() {
    for (String name : CLASS_NAMES) {
      try {
        // getDeclaredConstructors() forces the JVM to link the class.
        Class.forName(
          "org.apache.hadoop." + name,
          false,
          ClassPreloader.class.getClassLoader()
        ).getDeclaredConstructors();
      } catch (ClassNotFoundException | LinkageError ignored) {
        // The class is missing or cannot be linked in this Hadoop version.
      }
    }
  }
}
