package inputformat.bridge.files;

import java.io.IOException;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapred.JobConf;

/**
 * Passes credentials to Hadoop's S3A client. This class references no S3A class, since S3A may be missing
 * from the class path.
 */
public final class S3aCredentials {

  /** The S3 properties that the cached clients were created with. */
  private static Map<String, String> cachedClientProperties;

  private S3aCredentials() {}

  public static void configure(JobConf conf, Map<String, String> s3aProperties) throws IOException {
    s3aProperties.forEach((key, value) -> conf.set(key, value));
    if (!isSchemeSupported("s3", conf)) conf.set("fs.s3.impl", conf.get("fs.s3a.impl"));
    // A cached client retains its initial block size and credentials, so it is closed when the properties
    // change.
    Map<String, String> currentProperties = conf.getValByRegex("^fs\\.s3a?\\.");
    if (
      cachedClientProperties != null && !cachedClientProperties.equals(currentProperties)
    ) FileSystem.closeAll();
    cachedClientProperties = currentProperties;
  }

  /**
   * Returns whether the FileSystem class for `scheme` can be loaded. A job from EMR configures a class that
   * exists only on EMR.
   */
  private static boolean isSchemeSupported(String scheme, JobConf conf) {
    try {
      FileSystem.getFileSystemClass(scheme, conf);
      return true;
    } catch (IOException | RuntimeException ignored) {
      return false;
    }
  }
}
