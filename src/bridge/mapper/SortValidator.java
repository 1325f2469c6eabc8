package inputformat.bridge.mapper;

import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.FailureException;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.io.compress.DefaultCodec;
import org.apache.hadoop.mapred.JobConf;

/**
 * Detects the failures of a map task's sort buffer: invalid properties, and a sort comparator that throws.
 */
final class SortValidator {

  private static final String SORT_MB_KEY = "mapreduce.task.io.sort.mb";
  private static final String SPILL_PERCENT_KEY = "mapreduce.map.sort.spill.percent";
  private static final String CODEC_KEY = "mapreduce.map.output.compress.codec";
  private static final int MAX_SORT_MB = 2047;
  /**
   * The padding after the compared keys. In Hadoop's sort buffer more bytes follow each key, so a comparator
   * that reads past a key does not throw.
   */
  private static final int PADDING_BYTES = 64;
  private static final int MAX_COMPARED_KEYS = 1000;

  private final RawComparator<?> comparator;
  private final Map<Integer, byte[]> lastKeyByPartition = new HashMap<>();
  private int remainingKeyCount = MAX_COMPARED_KEYS;

  SortValidator(RawComparator<?> comparator) {
    this.comparator = comparator;
  }

  static void validateProperties(JobConf conf) throws FailureException {
    float spillPercent = conf.getFloat(SPILL_PERCENT_KEY, 0.8f);
    if (spillPercent <= 0 || spillPercent > 1) throw createError(
      "invalid-sort-property",
      SPILL_PERCENT_KEY,
      spillPercent
    );
    int sortMb = conf.getInt(SORT_MB_KEY, 100);
    if (sortMb < 0 || sortMb > MAX_SORT_MB) throw createError("invalid-sort-property", SORT_MB_KEY, sortMb);
    try {
      if (conf.getCompressMapOutput()) conf.getMapOutputCompressorClass(DefaultCodec.class);
    } catch (IllegalArgumentException ignored) {
      throw createError("map-output-codec", CODEC_KEY, conf.get(CODEC_KEY));
    }
  }

  private static FailureException createError(String code, String key, Object value) {
    return new FailureException(code, key + "=" + value);
  }

  /** Compares `serializedKey` with the previous key of the same partition, as the sort would. */
  void compareKey(int partition, DataOutputBuffer serializedKey) throws IOException {
    if (remainingKeyCount == 0) return;
    remainingKeyCount--;
    int length = serializedKey.getLength();
    byte[] key = Arrays.copyOf(serializedKey.getData(), length);
    byte[] previousKey = lastKeyByPartition.put(partition, key);
    if (previousKey == null) return;
    byte[] buffer = Arrays.copyOf(previousKey, previousKey.length + length + PADDING_BYTES);
    System.arraycopy(key, 0, buffer, previousKey.length, length);
    try {
      comparator.compare(buffer, 0, previousKey.length, buffer, previousKey.length, length);
    } catch (RuntimeException error) {
      remainingKeyCount = 0;
      Failure failure = FailureFactory.fromThrowable(error);
      failure.code = "sort-comparator";
      throw new IOException(new FailureException(failure));
    }
  }
}
