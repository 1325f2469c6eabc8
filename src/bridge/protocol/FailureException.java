package inputformat.bridge.protocol;

/** An exception that wraps a complete Failure, which is reported unchanged. */
public final class FailureException extends Exception {

  private static final long serialVersionUID = 1;

  public final Failure failure;

  public FailureException(Failure failure) {
    this.failure = failure;
  }

  public FailureException(String code, String message) {
    this(new Failure(code, message));
  }
}
