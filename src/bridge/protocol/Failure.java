package inputformat.bridge.protocol;

import java.util.List;
import java.util.Map;

/**
 * An error and its location, as in common/failure.ts. The TypeScript side replaces `code` with a localized
 * message.
 */
public final class Failure extends ProtocolMessage {

  public String message;
  public String code;
  /** The failure kind: `stopped` for a terminated reader, `compile` for a compile error, or null. */
  public String kind;
  public String inMapper;
  public String key;
  public String path;
  public Long split;
  public Long record;
  public Long offset;
  public String input;
  public List<SourceLocation> frames;
  public List<SourceLocation> compileErrors;
  /** The class names of the exception and its causes. */
  public List<String> causes;
  public String trace;
  public Map<String, Boolean> unsetKeys;
  /** The two pairs of key and value classes that cannot share a SequenceFile. */
  public List<List<String>> classes;

  public Failure(String code, String message) {
    this.code = code;
    this.message = message;
  }

  public boolean isStopped() {
    return "stopped".equals(kind);
  }

  /** `line` and `column` count from 1. */
  public static final class SourceLocation extends ProtocolMessage {

    public final String path;
    public final long line;
    public final String text;
    public Long column;

    public SourceLocation(String path, long line, String text) {
      this.path = path;
      this.line = Math.max(1, line);
      this.text = text;
    }
  }
}
