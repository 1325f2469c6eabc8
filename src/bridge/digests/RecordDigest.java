package inputformat.bridge.digests;

import inputformat.bridge.job.JobInput;
import inputformat.bridge.process.ConsoleCapture;
import inputformat.bridge.protocol.BridgeReply;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.protocol.ReaderDiagnostic;
import inputformat.bridge.protocol.SplitPart;
import inputformat.bridge.reader.SplitCursor;
import inputformat.bridge.values.ContentSerializer;
import java.io.Serializable;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.hadoop.io.DataOutputBuffer;

/**
 * An order-independent summary of records, as in common/data/digest.ts. The digests of consecutive splits can
 * be merged, even if different JVMs computed them.
 */
public final class RecordDigest implements Serializable {

  private static final long serialVersionUID = 1;
  private static final int MAX_SAMPLE_BYTES = 160;
  private static final int MAX_DIAGNOSTICS = 20;
  private static final long HASH_MULTIPLIER = 0x9e3779b97f4a7c15L;

  public Failure failure;
  long bytesRead;
  private final int[] hashSums = new int[6];
  private final int[] buckets;
  private final boolean isBucketedByPair;
  private final BitSet sampledBuckets = new BitSet();
  private final long maxSampleCount;
  private final List<BridgeReply.SampledRecord> sampledRecords = new ArrayList<>();
  private final List<ReaderDiagnostic> diagnostics = new ArrayList<>();
  private long recordCount;
  private final KeyDeltaStatistics keyDeltas = new KeyDeltaStatistics();
  /** Maps each file path to its part count, record count and bytes read. */
  private final Map<String, long[]> countsByFile;
  private List<List<SplitPart>> listedSplits;
  private boolean hasOpaqueValues;
  private int splitCount;
  private long signature;

  public RecordDigest(BridgeRequest.BucketOptions bucketRequest, boolean countsPerFile) {
    countsByFile = countsPerFile ? new LinkedHashMap<>() : null;
    boolean hasBuckets = bucketRequest != null;
    buckets = hasBuckets ? new int[(int) bucketRequest.count] : null;
    isBucketedByPair = hasBuckets && bucketRequest.hashSource.equals("pair");
    maxSampleCount = hasBuckets ? bucketRequest.maxRecordCount : 0;
    if (hasBuckets) for (Number bucket : bucketRequest.selectedIndexes) sampledBuckets.set(bucket.intValue());
  }

  private static long mixHash(long hash) {
    long firstRound = (hash ^ (hash >>> 30)) * 0xbf58476d1ce4e5b9L;
    long secondRound = (firstRound ^ (firstRound >>> 27)) * 0x94d049bb133111ebL;
    return secondRound ^ (secondRound >>> 31);
  }

  private static long hashBytes(byte[] bytes, int from, int to) {
    long hash = to - from;
    for (int i = from; i < to; i++) hash = (hash ^ bytes[i]) * HASH_MULTIPLIER + (hash >>> 32);
    return mixHash(hash + HASH_MULTIPLIER);
  }

  /**
   * Records a plan of `totalSplitCount` splits, of which `selectedSplits` belong to this digest. If
   * `listsSplits` is true, the digest includes the parts of `selectedSplits`.
   */
  void addPlan(int totalSplitCount, List<?> selectedSplits, boolean listsSplits) {
    splitCount = totalSplitCount;
    if (listsSplits) listedSplits = selectedSplits
      .stream()
      .map(JobInput::getSplitParts)
      .collect(Collectors.toList());
    for (Object split : selectedSplits) {
      signature = mixHash(signature + 1);
      for (SplitPart part : JobInput.getSplitParts(split)) {
        signature = mixHash(mixHash(signature + part.start) + part.length);
        addFileCounts(part.path, 1, 0, 0);
      }
    }
  }

  private void addFileCounts(String path, long... increments) {
    if (countsByFile == null) return;
    long[] counts = countsByFile.computeIfAbsent(path, key -> new long[increments.length]);
    for (int i = 0; i < increments.length; i++) counts[i] += increments[i];
  }

  /** Adds all the records of one split to this digest. */
  void readSplit(SplitCursor cursor, long splitIndex) throws Exception {
    DataOutputBuffer content = new DataOutputBuffer();
    ContentSerializer serializer = new ContentSerializer();
    keyDeltas.beginSplit(cursor.parts.size());
    cursor.open();
    for (; cursor.nextRecord(); cursor.recordIndex++) {
      serializer.appendContent(cursor.key, content.reset());
      int keyEnd = content.getLength();
      serializer.appendContent(cursor.value, content);
      if (cursor.recordIndex == 0) hasOpaqueValues |=
        ContentSerializer.isOpaque(cursor.key) || ContentSerializer.isOpaque(cursor.value);
      addRecord(content, keyEnd, splitIndex, cursor.recordIndex);
      ConsoleCapture.drainOutput();
    }
    cursor.close();
    addDiagnostics(cursor.diagnostics);
    bytesRead += cursor.bytesRead;
    if (cursor.parts.size() == 1) addFileCounts(
      cursor.parts.get(0).path,
      0,
      cursor.recordIndex,
      cursor.bytesRead
    );
  }

  private void addDiagnostics(List<ReaderDiagnostic> newDiagnostics) {
    diagnostics.addAll(
      newDiagnostics.subList(0, Math.min(newDiagnostics.size(), MAX_DIAGNOSTICS - diagnostics.size()))
    );
  }

  private void addRecord(DataOutputBuffer content, int keyEnd, long splitIndex, long recordIndex) {
    long[] hashes = {
      hashBytes(content.getData(), 0, keyEnd),
      hashBytes(content.getData(), keyEnd, content.getLength()),
      0,
    };
    hashes[2] = mixHash(hashes[0] * HASH_MULTIPLIER + hashes[1]);
    for (int sumIndex = 0; sumIndex < hashSums.length; sumIndex++) hashSums[sumIndex] += (int) (hashes[
      sumIndex / 2
    ] >>>
      (32 * (sumIndex % 2)));
    keyDeltas.addKey(content.getData(), keyEnd);
    if (buckets != null) {
      long hash = hashes[isBucketedByPair ? 2 : 1];
      int bucket = (int) ((hash >>> 32) % buckets.length);
      buckets[bucket] += (int) hash | 1;
      if (sampledBuckets.get(bucket) && sampledRecords.size() < maxSampleCount) {
        BridgeReply.SampledRecord record = new BridgeReply.SampledRecord();
        record.hash = Long.toString(hash);
        record.split = splitIndex;
        record.ordinal = recordIndex;
        record.globalIndex = recordCount;
        record.key = getSampleText(content, 0, keyEnd);
        record.value = getSampleText(content, keyEnd, content.getLength());
        sampledRecords.add(record);
      }
    }
    recordCount++;
  }

  private static String getSampleText(DataOutputBuffer content, int from, int to) {
    return new String(
      content.getData(),
      from,
      Math.min(MAX_SAMPLE_BYTES, to - from),
      StandardCharsets.ISO_8859_1
    );
  }

  /** Merges `next`, the digest of the splits that follow this digest's splits. */
  public void merge(RecordDigest next) {
    if (failure != null) return;
    failure = next.failure;
    for (int sumIndex = 0; sumIndex < hashSums.length; sumIndex++) hashSums[sumIndex] += next.hashSums[
      sumIndex
    ];
    for (int bucket = 0; buckets != null && bucket < buckets.length; bucket++) buckets[bucket] +=
      next.buckets[bucket];
    for (BridgeReply.SampledRecord record : next.sampledRecords) {
      record.globalIndex += recordCount;
      if (sampledRecords.size() < maxSampleCount) sampledRecords.add(record);
    }
    addDiagnostics(next.diagnostics);
    recordCount += next.recordCount;
    bytesRead += next.bytesRead;
    hasOpaqueValues |= next.hasOpaqueValues;
    keyDeltas.merge(next.keyDeltas);
    if (next.countsByFile != null) next.countsByFile.forEach(this::addFileCounts);
  }

  private static List<Integer> toIntegerList(int[] values) {
    return values == null ? null : IntStream.of(values).boxed().collect(Collectors.toList());
  }

  private JsonObject getFileCountsJson() {
    JsonObject json = new JsonObject();
    countsByFile.forEach((path, counts) ->
      json.put(
        path,
        JsonObject.of("partCount", counts[0]).with("recordCount", counts[1]).with("bytesRead", counts[2])
      )
    );
    return json;
  }

  public JsonObject toJson() {
    return JsonObject.of("count", recordCount)
      .with("sums", toIntegerList(hashSums))
      .with("keyDeltas", keyDeltas.toJson())
      .with("hasOpaqueValues", hasOpaqueValues ? true : null)
      .with("bytesRead", bytesRead)
      .with("splitParts", listedSplits)
      .with("files", countsByFile == null ? null : getFileCountsJson())
      .with("splitCount", splitCount)
      .with("signature", signature >> 12)
      .with("failure", failure)
      .with("diagnostics", diagnostics)
      .with("buckets", toIntegerList(buckets))
      .with("bucketRecords", sampledRecords);
  }
}
