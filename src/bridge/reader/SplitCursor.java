package inputformat.bridge.reader;

import inputformat.bridge.files.FileSystemStatistics;
import inputformat.bridge.files.PreviewFileSystem;
import inputformat.bridge.job.JobInput;
import inputformat.bridge.job.TaskEnvironment;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.ReaderDiagnostic;
import inputformat.bridge.protocol.SplitPart;
import inputformat.bridge.values.RecordValues;
import java.io.Closeable;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.SequenceFileAsBinaryInputFormat;
import org.apache.hadoop.mapreduce.InputFormat;
import org.apache.hadoop.mapreduce.InputSplit;
import org.apache.hadoop.mapreduce.RecordReader;
import org.apache.hadoop.mapreduce.StatusReporter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskAttemptID;
import org.apache.hadoop.mapreduce.lib.input.SequenceFileAsBinaryInputFormat.SequenceFileAsBinaryRecordReader;
import org.apache.hadoop.mapreduce.task.MapContextImpl;

/**
 * Iterates over the records of one split as a map task does, for both the old API (mapred) and the new API
 * (mapreduce).
 */
public final class SplitCursor {

  private static final int MAX_INPUT_EXCERPT_LENGTH = 200;
  private static final String INPUT_FILE_KEY = "mapreduce.map.input.file";

  public final List<SplitPart> parts;
  public final List<ReaderDiagnostic> diagnostics = new ArrayList<>();
  final TextEncodingChecker encodingChecker = new TextEncodingChecker();
  public final TaskReporter reporter = new TaskReporter();
  public org.apache.hadoop.mapred.RecordReader<Object, Object> mapredReader;
  public Object key;
  public Object value;
  public long recordIndex;
  /** The bytes read as of the last call to `updateBytesRead`. */
  public long bytesRead;
  boolean isDone;
  public Failure failure;
  /** Whether each BytesWritable contains the serialized form of another Writable. */
  boolean returnsSerialized;

  private final JobInput input;
  private final Object split;
  private final long splitIndex;
  private final Map<Closeable, Path> openStreams = new HashMap<>();
  private TaskEnvironment environment;
  private ProgressMonitor progressMonitor;
  private long previousThreadBytes;
  private long reportedBytes;
  private RecordReader<?, ?> mapreduceReader;
  private LineReaderPosition position;
  private final String singleFilePath;
  private String cachedInputFileProperty;
  private String cachedInputFilePath;
  /** The offset of the wrapped line reader before the current record, or -1 if unknown. */
  private long recordStartOffset = -1;

  public SplitCursor(JobInput input, Object split, long splitIndex) {
    this.input = input;
    this.split = split;
    this.splitIndex = splitIndex;
    parts = JobInput.getSplitParts(split);
    singleFilePath = parts.size() == 1 ? parts.get(0).path : null;
  }

  /**
   * Provides functional counters to a reader, as a real task does. A call to `progress()` resets the
   * watchdog's timeout.
   */
  public final class TaskReporter extends StatusReporter implements Reporter {

    public final Counters counters = new Counters();

    @Override
    public Counters.Counter getCounter(Enum<?> name) {
      return counters.findCounter(name);
    }

    @Override
    public Counters.Counter getCounter(String group, String name) {
      return counters.findCounter(group, name);
    }

    @Override
    public void incrCounter(Enum<?> name, long amount) {
      getCounter(name).increment(amount);
    }

    @Override
    public void incrCounter(String group, String name, long amount) {
      getCounter(group, name).increment(amount);
    }

    @Override
    public org.apache.hadoop.mapred.InputSplit getInputSplit() {
      if (input.isMapredApi) return (org.apache.hadoop.mapred.InputSplit) environment.split;
      throw new UnsupportedOperationException("Input only available on map");
    }

    @Override
    public void progress() {
      Watchdog.recordHeartbeat();
    }

    @Override
    public float getProgress() {
      return 0;
    }

    @Override
    public void setStatus(String status) {}
  }

  public void open() throws Exception {
    Watchdog.recordHeartbeat();
    open(new TaskEnvironment(input, split), new TaskAttemptID());
  }

  @SuppressWarnings("unchecked")
  public void open(TaskEnvironment taskEnvironment, TaskAttemptID attemptId) throws Exception {
    environment = taskEnvironment;
    progressMonitor = new ProgressMonitor(parts, environment.conf);
    resume();
    if (input.isMapredApi) {
      mapredReader = (
        (org.apache.hadoop.mapred.InputFormat<Object, Object>) environment.format
      ).getRecordReader((org.apache.hadoop.mapred.InputSplit) environment.split, environment.conf, reporter);
      key = mapredReader.createKey();
      value = mapredReader.createValue();
    } else {
      TaskAttemptContext context = new MapContextImpl<>(
        environment.conf,
        attemptId,
        null,
        null,
        null,
        reporter,
        (InputSplit) environment.split
      );
      mapreduceReader = ((InputFormat<?, ?>) environment.format).createRecordReader(
        (InputSplit) environment.split,
        context
      );
      mapreduceReader.initialize((InputSplit) environment.split, context);
    }
    returnsSerialized =
      mapreduceReader instanceof SequenceFileAsBinaryRecordReader ||
      environment.format instanceof SequenceFileAsBinaryInputFormat;
    if (singleFilePath != null) position = LineReaderPosition.findInReader(
      input.isMapredApi ? mapredReader : mapreduceReader
    );
    updateBytesRead();
  }

  /**
   * Activates this cursor on the current thread, so that newly opened streams and their diagnostics are
   * attributed to this cursor.
   */
  public SplitCursor resume() {
    if (environment != null) environment.activate();
    previousThreadBytes = FileSystemStatistics.getThreadBytesRead();
    PreviewFileSystem.DIAGNOSTICS.set(diagnostics);
    PreviewFileSystem.OPEN_STREAMS.set(openStreams);
    return this;
  }

  /**
   * Adds the bytes that this thread has read since the last update or `resume`. Several cursors share one
   * thread, so the thread's total cannot be used.
   */
  public void updateBytesRead() {
    long threadBytes = FileSystemStatistics.getThreadBytesRead();
    bytesRead += threadBytes - previousThreadBytes;
    previousThreadBytes = threadBytes;
  }

  /** Returns the number of bytes read since the last call. */
  public long takeUnreportedBytes() {
    long unreportedBytes = bytesRead - reportedBytes;
    reportedBytes = bytesRead;
    return unreportedBytes;
  }

  public boolean nextRecord() throws Exception {
    Watchdog.recordHeartbeat();
    if (recordIndex > 0 && recordIndex % ProgressMonitor.RECORDS_BETWEEN_CHECKS == 0) {
      updateBytesRead();
      progressMonitor.checkProgress(this);
    }
    if (position != null) recordStartOffset = position.getOffset();
    isDone = !(input.isMapredApi ? mapredReader.next(key, value) : mapreduceReader.nextKeyValue());
    if (!isDone && !input.isMapredApi) {
      key = mapreduceReader.getCurrentKey();
      value = mapreduceReader.getCurrentValue();
    }
    return !isDone;
  }

  /**
   * Returns the file path of the current record. For a split of several files, the path is known only if the
   * reader sets mapreduce.map.input.file, as CombineFileRecordReader does.
   */
  public String getCurrentPath() {
    if (singleFilePath != null) return singleFilePath;
    String inputFileProperty = environment.conf.getRaw(INPUT_FILE_KEY);
    if (inputFileProperty != null && !inputFileProperty.equals(cachedInputFileProperty)) cachedInputFilePath =
      JobInput.formatPath(new Path(inputFileProperty));
    cachedInputFileProperty = inputFileProperty;
    return cachedInputFilePath;
  }

  public float getReaderProgress() throws IOException, InterruptedException {
    return input.isMapredApi ? mapredReader.getProgress() : mapreduceReader.getProgress();
  }

  /** Returns the byte range that the wrapped line reader consumed for the current record, or null. */
  BridgeReply.ByteRange getRecordRange() {
    if (recordStartOffset < 0 || position.getOffset() <= recordStartOffset) return null;
    BridgeReply.ByteRange range = new BridgeReply.ByteRange();
    range.path = parts.get(0).path;
    range.start = recordStartOffset;
    range.end = position.getOffset();
    return range;
  }

  /** Returns the terminator of the last line of the current record, or null if it is unknown. */
  String readTerminator() throws IOException {
    BridgeReply.ByteRange range = getRecordRange();
    List<String> terminators = range == null ? null : position.getTerminators();
    if (terminators == null) return null;
    long end = range.end;
    long start = Math.max(recordStartOffset, end - terminators.get(0).length());
    DataOutputBuffer bytes = new DataOutputBuffer();
    input.readBytes(range.path, start, end - start, bytes);
    String trailingText = new String(bytes.getData(), 0, bytes.getLength(), StandardCharsets.ISO_8859_1);
    return terminators.stream().filter(trailingText::endsWith).findFirst().orElse("");
  }

  public void close() throws IOException {
    isDone = true;
    recordStartOffset = -1;
    try {
      if (mapreduceReader != null) mapreduceReader.close();
      if (mapredReader != null) mapredReader.close();
      updateBytesRead();
      if (failure == null) environment.release();
      if (failure != null || openStreams.isEmpty()) return;
      ReaderDiagnostic leak = new ReaderDiagnostic(
        "stream-leaked",
        JobInput.formatPath(openStreams.values().iterator().next()),
        0
      );
      leak.count = (long) openStreams.size();
      diagnostics.add(leak);
    } finally {
      abort();
    }
  }

  /** Closes the reader's streams and discards its writes, without calling the reader. */
  public void abort() throws IOException {
    if (environment != null) environment.discardWrites();
    for (Closeable stream : new ArrayList<>(openStreams.keySet())) stream.close();
  }

  /**
   * Returns the current record's offset, or null. Without a wrapped line reader, the offset is known only for
   * the first record.
   */
  private Long getRecordOffset(SplitPart part) {
    if (recordStartOffset >= 0) return recordStartOffset;
    return recordIndex == 0 ? Long.valueOf(part.start) : null;
  }

  /** Ends the split, and records `failure` unless a failure is already recorded. */
  public void fail(Failure failure) {
    isDone = true;
    if (this.failure != null) return;
    this.failure = failure;
    addLocation(failure);
  }

  /** Adds the location and the text of the most recently returned record to `failure`. */
  public Failure locateRecord(Failure failure) {
    addLocation(failure);
    try {
      if (failure.input != null) {
        failure.input = failure.input.replaceFirst("\\r?\\n?\\z", "");
      } else {
        String text = RecordValues.formatValue(
          RecordValues.getFieldKind(value).equals("null") ? key : value,
          0
        );
        failure.input = text.substring(0, Math.min(MAX_INPUT_EXCERPT_LENGTH, text.length()));
      }
    } catch (RuntimeException ignored) {
      // The failure is reported without the `input` excerpt.
    }
    return failure;
  }

  private void addLocation(Failure failure) {
    failure.split = splitIndex;
    failure.record = recordIndex;
    String currentPath = environment == null ? null : getCurrentPath();
    parts
      .stream()
      .min(Comparator.comparing(part -> !part.path.equals(currentPath)))
      .ifPresent(part -> {
        failure.path = part.path;
        failure.offset = getRecordOffset(part);
      });
    BridgeReply.ByteRange range = getRecordRange();
    if (range == null) return;
    try {
      DataOutputBuffer bytes = new DataOutputBuffer();
      input.readBytes(
        range.path,
        recordStartOffset,
        Math.min(MAX_INPUT_EXCERPT_LENGTH, range.end - recordStartOffset),
        bytes
      );
      failure.input = new String(bytes.getData(), 0, bytes.getLength(), StandardCharsets.UTF_8);
    } catch (IOException ignored) {
      // The failure is reported without the `input` excerpt.
    }
  }
}
