package inputformat.bridge.mapper;

import inputformat.bridge.values.RecordValues;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Runs a Mapper of one API. If the job uses Hadoop's default run loop, this class calls setup, map and
 * cleanup itself, so that each pair and failure can be attributed to a phase. A custom run loop is invoked
 * unchanged.
 */
abstract class MapperRunner {

  final MapTask task;
  final JobConf conf;
  /**
   * With a custom run loop, the classes that declare the cleanup method. Only the stack trace shows when that
   * method is running.
   */
  private final Set<String> cleanupClassNames = new HashSet<>();
  private final String cleanupMethodName;

  MapperRunner(MapTask task, JobConf conf, String cleanupMethodName) {
    this.task = task;
    this.conf = conf;
    this.cleanupMethodName = cleanupMethodName;
  }

  abstract boolean hasCustomLoop() throws Exception;

  abstract Class<?> getMapperClass() throws Exception;

  /** Runs the custom loop with a new Mapper instance. */
  abstract void runCustomLoop() throws Throwable;

  abstract void callSetup() throws Throwable;

  abstract boolean nextRecord() throws Throwable;

  abstract void callMap() throws Throwable;

  abstract void callCleanup() throws Throwable;

  /**
   * Instantiates and configures `type`. ReflectionUtils.newInstance would retain every copy of the class in
   * its constructor cache.
   */
  static Object createInstance(Class<?> type, Configuration conf) throws ReflectiveOperationException {
    Object instance = RecordValues.makeAccessible(type.getDeclaredConstructor()).newInstance();
    ReflectionUtils.setConf(instance, conf);
    return instance;
  }

  final void run() throws Throwable {
    if (hasCustomLoop()) runCustomLoopWithRestarts();
    else runDefaultLoop();
  }

  /** A run loop cannot resume after it throws, so a new Mapper instance processes the remaining records. */
  private void runCustomLoopWithRestarts() throws Throwable {
    for (
      Class<?> type = getMapperClass();
      type != null;
      type = type.getSuperclass()
    ) for (Method method : type.getDeclaredMethods())
      if (
        method.getName().equals(cleanupMethodName) && !type.getName().startsWith("org.apache.hadoop.")
      ) cleanupClassNames.add(type.getName());
    while (true) {
      try {
        runCustomLoop();
        return;
      } catch (Throwable error) {
        if (!task.tryRecoverFromError(error)) throw error;
      }
    }
  }

  private void runDefaultLoop() throws Throwable {
    callSetup();
    try {
      while (nextRecord()) {
        try {
          callMap();
        } catch (Throwable error) {
          if (!task.tryRecoverFromError(error)) throw error;
        }
      }
    } catch (Throwable error) {
      task.failWithError(error);
      if (!task.hasFailedWithException()) return;
    }
    callCleanup();
  }

  final boolean isCleaningUp() {
    return !cleanupClassNames.isEmpty() && hasCleanupFrame(new Throwable().getStackTrace());
  }

  final boolean hasCleanupFrame(StackTraceElement[] stack) {
    for (StackTraceElement frame : stack)
      if (
        frame.getMethodName().equals(cleanupMethodName) && cleanupClassNames.contains(frame.getClassName())
      ) return true;
    return false;
  }
}
