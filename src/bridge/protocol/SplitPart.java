package inputformat.bridge.protocol;

import java.util.Objects;

/** A byte range of one file. */
public final class SplitPart extends ProtocolMessage {

  public String path;
  public long start;
  public long length;

  @Override
  public boolean equals(Object other) {
    if (!(other instanceof SplitPart)) return false;
    SplitPart part = (SplitPart) other;
    return path.equals(part.path) && start == part.start && length == part.length;
  }

  @Override
  public int hashCode() {
    return Objects.hash(path, start, length);
  }
}
