package inputformat.bridge.driver;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;

/**
 * Passes this machine's endpoint and credentials to a driver's S3A clients, unless the driver has set them.
 * The properties are added when each client is created, because in the site configuration they would override
 * the driver's values.
 */
public final class DriverS3aCredentials {

  static final String BUCKET_PREFIX = "fs.s3a.bucket.";

  private static final List<String> CREDENTIAL_OPTIONS = Arrays.asList(
    "access.key",
    "secret.key",
    "session.token",
    "aws.credentials.provider",
    "security.credential.provider.path"
  );
  private static final List<String> ENDPOINT_OPTIONS = Arrays.asList(
    "endpoint",
    "endpoint.region",
    "path.style.access"
  );
  private static final String CREDENTIAL_STORE_KEY = "hadoop.security.credential.provider.path";

  /**
   * The per-bucket properties from runtimes/jvm/s3a/configuration.ts, and the configuration that they were
   * derived from.
   */
  private static volatile Map<String, String> machineProperties = Collections.emptyMap();
  private static volatile Configuration initialConf;

  private DriverS3aCredentials() {}

  static void setMachineProperties(Map<String, String> properties, Configuration conf) {
    initialConf = conf;
    machineProperties = properties;
  }

  /** Replaces the first argument of `S3AUtils.propagateBucketOptions(conf, bucket)`. */
  public static Object handleCall(InterceptedCall call) {
    if (machineProperties.isEmpty()) return HookDispatcher.PROCEED;
    Configuration driverConf = (Configuration) call.arguments[0];
    String prefix = BUCKET_PREFIX + call.arguments[1] + ".";
    Configuration conf = new Configuration(driverConf);
    boolean hasDriverCredentials =
      differsFromInitialValue(
        driverConf.getTrimmed(CREDENTIAL_STORE_KEY),
        initialConf.getTrimmed(CREDENTIAL_STORE_KEY)
      ) || CREDENTIAL_OPTIONS.stream().anyMatch(option -> isSetByDriver(driverConf, prefix, option));
    if (!hasDriverCredentials) for (String option : CREDENTIAL_OPTIONS)
      copyMachineProperty(conf, prefix + option);
    if (!isSetByDriver(driverConf, prefix, "endpoint")) for (String option : ENDPOINT_OPTIONS)
      if (!isSetByDriver(driverConf, prefix, option)) copyMachineProperty(conf, prefix + option);
    return conf;
  }

  private static void copyMachineProperty(Configuration conf, String key) {
    if (machineProperties.containsKey(key)) conf.set(key, machineProperties.get(key));
  }

  private static boolean isSetByDriver(Configuration driverConf, String prefix, String option) {
    return differsFromInitialValue(
      getOption(driverConf, prefix, option),
      getOption(initialConf, prefix, option)
    );
  }

  private static boolean differsFromInitialValue(String value, String initialValue) {
    return value != null && !value.isEmpty() && !value.equals(initialValue);
  }

  private static String getOption(Configuration conf, String bucketPrefix, String option) {
    return conf.getTrimmed(bucketPrefix + option, conf.getTrimmed("fs.s3a." + option, ""));
  }
}
