package inputformat.instrument;

import java.io.File;
import java.lang.instrument.Instrumentation;
import java.lang.instrument.UnmodifiableClassException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Dispatches hooked methods to their handlers. This package is on the bootstrap class path, so that JDK
 * classes can call the dispatcher.
 */
public final class HookDispatcher {

  /** The handler result that lets the original method run unchanged. */
  public static final Object PROCEED = new Object();

  private static final HookHandler[] HANDLERS = new HookHandler[HookGroup.values().length];

  public interface HookHandler {
    /** Returns {@link #PROCEED}, or the hooked method's result, or the replacement for its argument. */
    Object handleCall(InterceptedCall call) throws Throwable;
  }

  private HookDispatcher() {}

  /**
   * Hooks the methods of each group in `handlers`, in loaded classes and in classes that are loaded later.
   * `cacheDirectory` stores transformed classes between runs, and may be null.
   */
  public static synchronized void installHooks(Map<HookGroup, HookHandler> handlers, File cacheDirectory)
    throws UnmodifiableClassException, ClassNotFoundException {
    if (handlers.isEmpty()) return;
    Instrumentation instrumentation = InstrumentationAgent.instrumentation;
    if (instrumentation == null) throw new IllegalStateException("The Java agent is not loaded.");
    for (Map.Entry<HookGroup, HookHandler> entry : handlers.entrySet())
      HANDLERS[entry.getKey().ordinal()] = entry.getValue();
    HookTransformer transformer = new HookTransformer(handlers.keySet(), cacheDirectory);
    // A class that is first loaded while a transformer runs is not transformed, so the JDK classes are loaded
    // beforehand.
    List<String> jdkClassNames = transformer.getJdkClassNames();
    for (String name : jdkClassNames) Class.forName(name.replace('/', '.'), false, null);
    instrumentation.addTransformer(transformer, true);
    List<Class<?>> loadedClasses = new ArrayList<>();
    for (Class<?> type : instrumentation.getAllLoadedClasses())
      if (transformer.needsRetransform(type)) loadedClasses.add(type);
    instrumentation.retransformClasses(loadedClasses.toArray(new Class<?>[0]));
    for (String name : jdkClassNames)
      if (!transformer.isHooked(name)) throw new IllegalStateException(
        "The write sandbox cannot be installed in " + name
      );
  }

  /** Called at the start of a hooked method. `groupIndex` is the ordinal of its HookGroup. */
  public static Object interceptCall(
    int groupIndex,
    String name,
    String descriptor,
    Object target,
    Object[] arguments
  ) throws Throwable {
    return HANDLERS[groupIndex].handleCall(new InterceptedCall(name, descriptor, target, arguments));
  }

  /** Returns the value that a hooked argument has after its handler returned `result`. */
  public static Object selectArgument(Object result, Object originalArgument) {
    return result == PROCEED ? originalArgument : result;
  }
}
