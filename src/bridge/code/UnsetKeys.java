package inputformat.bridge.code;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * Records the configuration keys that an InputFormat has read but that are not set.
 * runtimes/script/host/unset-keys.ts is the TypeScript equivalent.
 */
public final class UnsetKeys {

  private static final int MAX_KEYS = 30;
  private static final int MAX_CHECKED_KEYS = 5000;
  private static final Pattern CONF_CLASS_PATTERN = Pattern.compile(
    "inputformat\\.bridge\\.(code\\.UnsetKeys|job\\.TrackedJobConf)|org\\.apache\\.hadoop\\.conf\\.Configuration"
  );
  /**
   * Matches the framework classes, whose configuration reads are ignored. Does not match the Hive, HBase,
   * database, join and MultipleInputs formats.
   */
  private static final Pattern FRAMEWORK_CLASS_PATTERN = Pattern.compile(
    "(inputformat\\.bridge|java|org\\.apache\\.(spark|htrace|hadoop(?!\\.hive\\.ql\\.io|\\.hbase\\.mapred|.*\\.(db|join)\\.|.*\\.MultipleInputs)))\\..*"
  );
  private static final Pattern GETTER_WITH_DEFAULT_PATTERN = Pattern.compile(
    "get(Int|Long|LongBytes|Float|Double|Boolean|Enum|Pattern|Class|TimeDuration)"
  );

  /** Maps each unset key to whether it is required, meaning that it was read without a default value. */
  private static final Map<String, Boolean> IS_REQUIRED_BY_KEY = new LinkedHashMap<>();
  /** The keys whose caller has been checked. Capturing a stack trace is slow, so each key is checked once. */
  private static final Map<String, Boolean> CHECKED_KEYS = new ConcurrentHashMap<>();

  private UnsetKeys() {}

  public static void recordLookup(String name, boolean hasDefault) {
    if (CHECKED_KEYS.containsKey(name) || CHECKED_KEYS.size() > MAX_CHECKED_KEYS) return;
    CHECKED_KEYS.put(name, true);
    boolean isOptional = hasDefault;
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      if (CONF_CLASS_PATTERN.matcher(frame.getClassName()).matches()) {
        isOptional |= GETTER_WITH_DEFAULT_PATTERN.matcher(frame.getMethodName()).matches();
        continue;
      }
      if (!FRAMEWORK_CLASS_PATTERN.matcher(frame.getClassName()).matches()) addKey(name, !isOptional);
      return;
    }
  }

  private static synchronized void addKey(String name, boolean isRequired) {
    if (IS_REQUIRED_BY_KEY.size() < MAX_KEYS) IS_REQUIRED_BY_KEY.put(name, isRequired);
  }

  /** Returns whether each unset key is required, or null if no key was recorded. */
  public static synchronized Map<String, Boolean> getKeys() {
    return IS_REQUIRED_BY_KEY.isEmpty() ? null : new LinkedHashMap<>(IS_REQUIRED_BY_KEY);
  }

  public static synchronized void clearKeys() {
    IS_REQUIRED_BY_KEY.clear();
    CHECKED_KEYS.clear();
  }
}
