package inputformat.bridge.protocol;

import java.util.List;
import java.util.Map;

/** Specifies the splits and the configuration of one digest, as in common/data/digest.ts. */
public final class DigestSelection extends ProtocolMessage {

  public Map<String, String> conf;
  public List<String> paths;
  public List<SplitPart> parts;
  public List<Long> range;
  public boolean planOnly;
  public boolean includeFileCounts;
  public Long maxReadBytes;
}
