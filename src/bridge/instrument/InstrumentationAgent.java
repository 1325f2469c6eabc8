package inputformat.instrument;

import java.lang.instrument.Instrumentation;

/**
 * The entry points of the agent jar, which only store the Instrumentation for
 * {@link HookDispatcher#installHooks}.
 */
public final class InstrumentationAgent {

  static volatile Instrumentation instrumentation;

  private InstrumentationAgent() {}

  public static void premain(String options, Instrumentation jvmInstrumentation) {
    instrumentation = jvmInstrumentation;
  }

  public static void agentmain(String options, Instrumentation jvmInstrumentation) {
    instrumentation = jvmInstrumentation;
  }
}
