package inputformat.bridge.protocol;

import java.util.List;

/**
 * A diagnostic event from a reader, as in common/data/findings.ts. The fields after `offset` depend on
 * `kind`.
 */
public final class ReaderDiagnostic extends ProtocolMessage {

  public final String kind;
  public final String path;
  public final long offset;
  public Long count;
  public String anomaly;
  public Long lastOffset;
  public List<Long> recordIndexes;
  public List<Long> offsets;
  public String example;

  public ReaderDiagnostic(String kind, String path, long offset) {
    this.kind = kind;
    this.path = path;
    this.offset = offset;
  }
}
