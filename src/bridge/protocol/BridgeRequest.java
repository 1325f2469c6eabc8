package inputformat.bridge.protocol;

import java.util.List;
import java.util.Map;

/** A request, as defined in runtimes/process/frames.ts. `op` determines the subclass. */
public class BridgeRequest extends ProtocolMessage {

  public String op;
  public long jobId;

  public static BridgeRequest parse(String text) {
    Map<?, ?> members = JsonParser.parseObject(text);
    return bindMembers(members, getRequestClass((String) members.get("op")));
  }

  private static Class<? extends BridgeRequest> getRequestClass(String op) {
    switch (op) {
      case "plan":
      case "openFiles":
        return LoadJobRequest.class;
      case "driver":
        return RunDriverRequest.class;
      case "splits":
        return GetSplitsRequest.class;
      case "list":
        return ListFilesRequest.class;
      case "bytes":
        return ReadBytesRequest.class;
      case "digest":
        return DigestRequest.class;
      case "test":
        return RunTestRequest.class;
      case "dispose":
        return BridgeRequest.class;
      default:
        return CursorRequest.class;
    }
  }

  /** The fields common to the requests that load a job or run a driver. */
  public abstract static class LoadCodeRequest extends BridgeRequest {

    public long timeoutMs;
    public Classpath classpath;
    public JobCredentials credentials;
  }

  public static final class LoadJobRequest extends LoadCodeRequest {

    public JobDefinition job;
    public boolean reload;
    public Map<String, String> snapshots;
    public String driverLayerDirectory;
    /** The equivalent of a built-in format in the mapred API. */
    public String mapredFormat;
    public TaskDirectories directories;
  }

  public static final class RunDriverRequest extends LoadCodeRequest {

    public String program;
    public List<String> args;
    public Map<String, String> conf;
    public Map<String, String> overrides;
  }

  public static final class GetSplitsRequest extends BridgeRequest {

    public long firstIndex;
    public long count;
  }

  public static final class ListFilesRequest extends BridgeRequest {

    public List<String> paths;
    public Map<String, String> conf;
  }

  public static final class ReadBytesRequest extends BridgeRequest {

    public String path;
    public long start;
    public long length;
  }

  public static final class DigestRequest extends BridgeRequest {

    public List<DigestSelection> selections;
    public boolean stopAtFailure;
    public long stopAtBytes = Long.MAX_VALUE;
    public BucketOptions buckets;
  }

  public static final class RunTestRequest extends BridgeRequest {

    public String name;
    public String source;
    public Map<String, String> stubs;
  }

  /** Opens, reads or closes the cursor of a RecordReader or of a Mapper. */
  public static final class CursorRequest extends BridgeRequest {

    public long cursorId;
    public long splitIndex;
    public List<SplitPart> parts;
    public boolean continuesOnError;
    public String mode;
    public long limit;
    public long textOffset;
    public long maxCellBytes;
    public long maxPairs;
    public boolean includeMapperView;
    public boolean includeStructures;
    public List<String> widened;
  }

  /** The job's InputFormat, Mapper, input paths and configuration, as in common/data/job.ts. */
  public static final class JobDefinition extends ProtocolMessage {

    public String format;
    public String mapper;
    public String project;
    public List<String> paths;
    public Map<String, String> conf;
    public List<SplitPart> task;
  }

  /**
   * For a job with cache files: `task` is the working directory of its tasks, and `project` is the base of
   * its relative paths.
   */
  public static final class TaskDirectories extends ProtocolMessage {

    public String task;
    public String project;
  }

  public static final class BucketOptions extends ProtocolMessage {

    public String hashSource;
    public long count;
    public List<Long> selectedIndexes;
    public long maxRecordCount;
  }
}
