package inputformat.bridge.driver;

import inputformat.bridge.writes.ReflectiveCalls;
import inputformat.instrument.HookDispatcher;
import inputformat.instrument.InterceptedCall;
import java.lang.reflect.Method;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;

/**
 * Adds the user's properties to every Configuration that a driver creates, as a *-site.xml file would. No
 * file is written, because the values may contain secrets or characters that are invalid in XML.
 */
public final class SiteConfiguration {

  private static final String RESOURCE_NAME = "inputformat-site.xml";
  private static final int MAX_DRIVER_PROPERTIES = 10_000;

  /**
   * The properties that the driver has set in any Configuration, so that secrets can be redacted from its
   * output.
   */
  static final Map<String, String> DRIVER_PROPERTIES = new ConcurrentHashMap<>();
  private static final Map<String, String> SITE_PROPERTIES = new ConcurrentHashMap<>();
  private static final Map<String, String> OVERRIDES_BY_KEY = new ConcurrentHashMap<>();
  /**
   * The names of the hooked methods that a handler is currently calling on this thread, to prevent recursion.
   */
  private static final ThreadLocal<Set<String>> ACTIVE_METHODS = ThreadLocal.withInitial(HashSet::new);

  private SiteConfiguration() {}

  /**
   * Registers `properties` as a default resource. `overrideProperties` take precedence over any value that
   * the driver sets.
   */
  static void install(Map<String, String> properties, Map<String, String> overrideProperties) {
    // Initialize JobConf, HdfsConfiguration and YarnConfiguration first, so that their default resources are
    // registered before RESOURCE_NAME.
    new JobConf(false);
    for (String name : new String[] { "hdfs.HdfsConfiguration", "yarn.conf.YarnConfiguration" }) {
      try {
        Class.forName("org.apache.hadoop." + name);
      } catch (ClassNotFoundException | LinkageError ignored) {
        // A class that cannot be loaded cannot register resources later either.
      }
    }
    Map<String, String> siteProperties = expandDeprecatedNames(properties);
    Map<String, String> overrides = expandDeprecatedNames(overrideProperties);
    SITE_PROPERTIES.putAll(siteProperties);
    OVERRIDES_BY_KEY.putAll(overrides);
    Configuration.addDefaultResource(RESOURCE_NAME);
  }

  /** Returns each property under its current key and its deprecated keys. */
  private static Map<String, String> expandDeprecatedNames(Map<String, String> properties) {
    Configuration conf = new Configuration(false);
    properties.forEach((key, value) -> conf.set(key, value));
    Map<String, String> expandedProperties = new HashMap<>();
    conf.forEach(entry -> expandedProperties.put(entry.getKey(), entry.getValue()));
    return expandedProperties;
  }

  /** Handles Configuration's `loadResource` and `set`. */
  public static Object handleCall(InterceptedCall call) throws Throwable {
    if (!ACTIVE_METHODS.get().add(call.methodName)) return HookDispatcher.PROCEED;
    try {
      return call.methodName.equals("set") ? setPropertyWithOverrides(call) : loadResourceWithOverrides(call);
    } finally {
      ACTIVE_METHODS.get().remove(call.methodName);
    }
  }

  private static Object loadResourceWithOverrides(InterceptedCall call) throws Throwable {
    Properties properties = (Properties) call.arguments[0];
    if (RESOURCE_NAME.equals(call.arguments[1].toString())) {
      properties.putAll(SITE_PROPERTIES);
      return null;
    }
    Class<?>[] parameterTypes = { Properties.class, call.arguments[1].getClass(), boolean.class };
    Method loadResource = ReflectiveCalls.findMethod(Configuration.class, call.methodName, parameterTypes);
    Object result = ReflectiveCalls.invokeMethod(loadResource, call.target, call.arguments);
    OVERRIDES_BY_KEY.forEach(properties::replace);
    return result;
  }

  private static Object setPropertyWithOverrides(InterceptedCall call) {
    Configuration conf = (Configuration) call.target;
    String name = (String) call.arguments[0];
    String value = (String) call.arguments[1];
    conf.set(name, value, (String) call.arguments[2]);
    if (DRIVER_PROPERTIES.size() < MAX_DRIVER_PROPERTIES) DRIVER_PROPERTIES.put(name, value);
    // Compare the values of all overridden keys, since the driver may have set one through a deprecated key.
    OVERRIDES_BY_KEY.forEach((key, override) -> {
      String currentValue = conf.getRaw(key);
      if (currentValue != null && !currentValue.equals(override)) conf.set(key, override, RESOURCE_NAME);
    });
    return null;
  }
}
