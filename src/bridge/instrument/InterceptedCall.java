package inputformat.instrument;

/** One intercepted method call. */
public final class InterceptedCall {

  public final String methodName;
  /** The JVM method descriptor, such as {@code (Ljava/io/File;)Z}. */
  public final String descriptor;
  /** The receiver of the call. Null for a static method or a constructor. */
  public final Object target;
  public final Object[] arguments;

  InterceptedCall(String methodName, String descriptor, Object target, Object[] arguments) {
    this.methodName = methodName;
    this.descriptor = descriptor;
    this.target = target;
    this.arguments = arguments;
  }
}
