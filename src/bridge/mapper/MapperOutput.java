package inputformat.bridge.mapper;

import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.JsonObject;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The Mapper's output for `setup`, one input record or `cleanup`, as in common/mapreduce/map-task.ts. */
final class MapperOutput {

  static final long SETUP_INDEX = -1;
  static final long CLEANUP_INDEX = -2;

  final long recordIndex;
  long pairCount;
  /** The total size of the packed pairs. */
  long byteCount;
  Failure failure;
  /** Whether this output has been added to a batch. */
  boolean isReported;
  private List<JsonObject> pairs = Collections.emptyList();

  MapperOutput(long recordIndex) {
    this.recordIndex = recordIndex;
  }

  String getPhase() {
    if (recordIndex >= 0) return "map";
    return recordIndex == SETUP_INDEX ? "setup" : "cleanup";
  }

  void addPair(JsonObject key, JsonObject value) {
    if (pairs.isEmpty()) pairs = new ArrayList<>();
    pairs.add(JsonObject.of("key", key).with("value", value));
  }

  JsonObject toJson(String consoleOutput) {
    return JsonObject.of("pairs", pairs)
      .with("pairCount", pairCount)
      .with("output", consoleOutput)
      .with("failure", failure);
  }
}
