package inputformat.bridge.protocol;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The JSON header of a reply frame. A reply with no field set indicates that the request is still in
 * progress.
 */
public final class BridgeReply extends ProtocolMessage {

  public Object result;
  public Failure failure;
  public List<?> fileOperations;

  public static BridgeReply fromResult(Object result) {
    BridgeReply reply = new BridgeReply();
    reply.result = result;
    return reply;
  }

  public static BridgeReply fromFailure(Failure failure) {
    BridgeReply reply = new BridgeReply();
    reply.failure = failure;
    return reply;
  }

  /** The input files and the skipped paths, as in runtimes/contract/runtime.ts. */
  public static class FileListing extends ProtocolMessage {

    public Collection<InputFile> files = new ArrayList<>();
    public List<JsonObject> skippedFiles = new ArrayList<>();
  }

  /** The result of planning a job, as in common/data/plan.ts. */
  public static final class JobPlan extends FileListing {

    public long splitCount;
    public String planner;
    public String api;
    public Object formatMinSize;
    public String javaClass;
    public String mapperClass;
    public List<SplitPart> task;
    public Set<String> sources;
    public String output;
    public Map<String, Boolean> unsetKeys;
  }

  public static final class SplitInfo extends ProtocolMessage {

    public List<SplitPart> parts;
    public List<String> hosts;
    public List<String> inMemoryHosts;
  }

  /** The bytes that a wrapped line reader consumed for one record. */
  public static final class ByteRange extends ProtocolMessage {

    public String path;
    public long start;
    public long end;
    public final String kind = "read";
  }

  /**
   * The file path and the key and value kinds of consecutive records, starting at `startIndex`.
   */
  public static final class RecordRun extends ProtocolMessage {

    public final long startIndex;
    public final String path;
    public final String key;
    public final String value;

    public RecordRun(long startIndex, String path, String key, String value) {
      this.startIndex = startIndex;
      this.path = path;
      this.key = key;
      this.value = value;
    }
  }

  public static final class SampledRecord extends ProtocolMessage {

    public String hash;
    public long split;
    public long ordinal;
    public long globalIndex;
    public String key;
    public String value;
  }
}
