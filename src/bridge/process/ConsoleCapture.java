package inputformat.bridge.process;

import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.io.UnsupportedEncodingException;
import java.nio.charset.StandardCharsets;

/**
 * Captures what a reader prints to System.out and System.err, so that the text can be shown with the
 * corresponding record.
 */
public final class ConsoleCapture extends OutputStream {

  private static final int MAX_BYTES = 16 << 20;
  private static final int RETAINED_BYTES_ON_OVERFLOW = 2000;
  private static final ByteArrayOutputStream BUFFER = new ByteArrayOutputStream();

  /**
   * Thrown when the output exceeds MAX_BYTES. Extends Error, which neither PrintStream nor a
   * `catch (Exception)` in the reader catches.
   */
  static final class OutputLimitError extends Error {

    private static final long serialVersionUID = 1;
  }

  public static void redirectStandardStreams() throws UnsupportedEncodingException {
    PrintStream stream = new PrintStream(new ConsoleCapture(), true, "UTF-8");
    System.setOut(stream);
    System.setErr(stream);
  }

  /** Returns and clears the text printed since the last call, or returns null if there is none. */
  public static String drainOutput() {
    if (BUFFER.size() == 0) return null;
    byte[] bytes;
    synchronized (BUFFER) {
      bytes = BUFFER.toByteArray();
      BUFFER.reset();
    }
    String text = new String(
      bytes,
      0,
      bytes.length > MAX_BYTES ? RETAINED_BYTES_ON_OVERFLOW : bytes.length,
      StandardCharsets.UTF_8
    ).replaceAll("(?m)^SLF4J.*\\R", "");
    return text.isEmpty() ? null : text;
  }

  @Override
  public void write(int b) {
    write(new byte[] { (byte) b }, 0, 1);
  }

  @Override
  public void write(byte[] bytes, int offset, int length) {
    if (BUFFER.size() > MAX_BYTES) throw new OutputLimitError();
    BUFFER.write(bytes, offset, length);
  }
}
