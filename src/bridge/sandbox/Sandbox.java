package inputformat.sandbox;

import inputformat.instrument.HookDispatcher;
import inputformat.instrument.HookGroup;
import inputformat.instrument.HookTransformer;
import inputformat.instrument.InterceptedCall;
import java.io.File;
import java.nio.file.Paths;
import java.util.EnumMap;
import java.util.Map;
import java.util.function.Consumer;

/**
 * The write sandbox of this JVM. Tracks each thread's layer, and whether the thread's file operations bypass
 * the sandbox.
 */
public final class Sandbox {

  static final boolean IS_WINDOWS = File.separatorChar == '\\';

  /** Null until {@link #createHandlers} has been called. */
  static volatile BlobStore blobStore;

  private static final ThreadLocal<ThreadState> THREAD_STATE = new ThreadLocal<>();
  /** The layer for threads that have not called `enterLayer`, such as threads that the user's code starts. */
  private static volatile SandboxLayer lastEnteredLayer = new SandboxLayer(new LayerNode());
  private static volatile String hostPackage;

  public interface ThrowingSupplier<T, E extends Throwable> {
    T get() throws E;
  }

  private static final class ThreadState {

    SandboxLayer layer;
    boolean isUnsandboxed;
  }

  /**
   * Runs a handler of JDK methods with the hooks disabled, since the handler calls the same methods on blobs.
   */
  private static final class NonReentrantHandler implements HookDispatcher.HookHandler {

    private final HookDispatcher.HookHandler handler;

    NonReentrantHandler(HookDispatcher.HookHandler handler) {
      this.handler = handler;
    }

    @Override
    public Object handleCall(InterceptedCall call) throws Throwable {
      ThreadState state = getThreadState();
      if (state.isUnsandboxed || HookTransformer.isUsingCache()) return HookDispatcher.PROCEED;
      state.isUnsandboxed = true;
      try {
        return isCalledByHost() ? HookDispatcher.PROCEED : handler.handleCall(call);
      } finally {
        state.isUnsandboxed = false;
      }
    }
  }

  private Sandbox() {}

  /**
   * Creates the blob store in `directory`, and returns the handlers for the JDK's methods. `onLimitExceeded`
   * is called on a monitor thread, and must stop the code that is writing.
   */
  public static Map<HookGroup, HookDispatcher.HookHandler> createHandlers(
    String directory,
    long limitBytes,
    Consumer<DeniedException> onLimitExceeded
  ) {
    blobStore = new BlobStore(Paths.get(directory), limitBytes, onLimitExceeded);
    Map<HookGroup, HookDispatcher.HookHandler> handlers = new EnumMap<>(HookGroup.class);
    handlers.put(HookGroup.FILE, new NonReentrantHandler(new FileHandler()));
    handlers.put(HookGroup.FILE_NAME, new NonReentrantHandler(new FileNameHandler()));
    handlers.put(HookGroup.NIO, new NonReentrantHandler(new NioHandler()));
    handlers.put(HookGroup.PROCESS, new NonReentrantHandler(new ProcessHandler()));
    return handlers;
  }

  private static ThreadState getThreadState() {
    ThreadState state = THREAD_STATE.get();
    if (state == null) {
      state = new ThreadState();
      THREAD_STATE.set(state);
    }
    return state;
  }

  public static SandboxLayer getLayer() {
    SandboxLayer layer = getThreadState().layer;
    return layer == null ? lastEnteredLayer : layer;
  }

  public static void enterLayer(SandboxLayer layer) {
    getThreadState().layer = layer;
    lastEnteredLayer = layer;
  }

  /** Runs `action` on the real local file system. `action` must not call the user's code. */
  public static <T, E extends Throwable> T runUnsandboxed(ThrowingSupplier<T, E> action) throws E {
    ThreadState state = getThreadState();
    boolean wasUnsandboxed = state.isUnsandboxed;
    state.isUnsandboxed = true;
    try {
      return action.get();
    } finally {
      state.isUnsandboxed = wasUnsandboxed;
    }
  }

  /** Exempts the operations of a framework that hosts the bridge, such as Spark, by its package prefix. */
  public static void exemptHostPackage(String packagePrefix) {
    hostPackage = packagePrefix;
  }

  /** Whether the host framework made the current call. The user's code always runs below a bridge frame. */
  public static boolean isCalledByHost() {
    if (hostPackage == null) return false;
    boolean isInHandler = true;
    for (StackTraceElement frame : new Throwable().getStackTrace()) {
      String className = frame.getClassName();
      if (isInHandler) isInHandler = !className.equals(HookDispatcher.class.getName());
      else if (className.startsWith("inputformat.bridge.")) return false;
      else if (className.startsWith(hostPackage)) return true;
    }
    return false;
  }

  /** Whether the current layer has a change at, above or below the local `file`. */
  public static boolean isChanged(File file) {
    return runUnsandboxed(() -> ResolvedPath.resolve(getLayer(), file.toPath(), true).isChanged());
  }
}
