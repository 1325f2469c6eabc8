package inputformat.instrument;

/**
 * Loads the agent into a running JVM whose command line cannot be changed, such as a Spark executor. This
 * class is a separate program because a JVM cannot attach to itself by default.
 */
public final class AgentAttacher {

  private AgentAttacher() {}

  /** The arguments are the target's process id and the path of the agent jar. */
  public static void main(String[] arguments) throws Exception {
    // Uses reflection, because Java 8 has VirtualMachine in tools.jar, which is not on the compile class
    // path.
    Class<?> type = Class.forName("com.sun.tools.attach.VirtualMachine");
    Object virtualMachine = type.getMethod("attach", String.class).invoke(null, arguments[0]);
    type.getMethod("loadAgent", String.class).invoke(virtualMachine, arguments[1]);
    type.getMethod("detach").invoke(virtualMachine);
  }
}
