package inputformat.bridge.digests;

import inputformat.bridge.files.PreviewFileSystem;
import inputformat.bridge.job.JobInput;
import inputformat.bridge.process.FailureFactory;
import inputformat.bridge.process.Watchdog;
import inputformat.bridge.protocol.BridgeRequest;
import inputformat.bridge.protocol.DigestSelection;
import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.JsonObject;
import inputformat.bridge.reader.SplitCursor;
import java.io.IOException;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** Computes the digests of a digest request in this process. */
public class DigestRunner {

  private volatile SplitCursor cursor;

  /** Consecutive splits of a job, starting at the split index `firstIndex`. */
  public static final class SelectedSplits {

    public JobInput input;
    public List<?> splits;
    public int firstIndex;
  }

  private static JobInput configureInput(JobInput baseInput, DigestSelection selection) {
    // A selection with `parts` and no overrides is read with the configuration of `baseInput`.
    boolean hasOverrides =
      selection.conf != null || selection.paths != null || selection.maxReadBytes != null;
    if (selection.parts != null && !hasOverrides) return baseInput;
    JobInput input = baseInput.withOverrides(
      selection.conf != null ? selection.conf : Collections.emptyMap()
    );
    if (selection.paths != null) JobInput.setInputPaths(input.conf, selection.paths);
    if (selection.maxReadBytes != null) input.conf.setLong(
      PreviewFileSystem.MAX_READ_SIZE_KEY,
      selection.maxReadBytes
    );
    return input;
  }

  /** Computes the splits that `selection` specifies, and records them in `digest`. */
  public static SelectedSplits selectSplits(
    JobInput baseInput,
    DigestSelection selection,
    RecordDigest digest
  ) throws Exception {
    Watchdog.recordHeartbeat();
    SelectedSplits selectedSplits = new SelectedSplits();
    selectedSplits.input = configureInput(baseInput, selection);
    List<?> allSplits =
      selection.parts != null
        ? selection.parts.stream().map(baseInput::toSplit).collect(Collectors.toList())
        : selectedSplits.input.computeSplits().splits;
    List<Long> range = selection.range;
    selectedSplits.firstIndex = range == null ? 0 : Math.min(allSplits.size(), range.get(0).intValue());
    long end =
      range == null
        ? allSplits.size()
        : Math.min(allSplits.size(), selectedSplits.firstIndex + range.get(1).longValue());
    selectedSplits.splits = allSplits.subList(selectedSplits.firstIndex, (int) end);
    digest.addPlan(allSplits.size(), selectedSplits.splits, range != null);
    return selectedSplits;
  }

  /** Appends the digest of each selection to `results` as soon as it is complete. */
  public void computeDigests(
    JobInput baseInput,
    BridgeRequest.DigestRequest request,
    long timeoutMs,
    List<JsonObject> results
  ) throws Exception {
    long remainingBytes = request.stopAtBytes;
    for (DigestSelection selection : request.selections) {
      RecordDigest digest = new RecordDigest(request.buckets, selection.includeFileCounts);
      try {
        SelectedSplits selectedSplits = selectSplits(baseInput, selection, digest);
        if (!selection.planOnly) readSplits(selectedSplits, digest);
        baseInput.releaseDerivedInput(selectedSplits.input);
      } catch (Exception error) {
        digest.failure = FailureFactory.fromThrowable(error);
      }
      results.add(digest.toJson());
      remainingBytes -= digest.bytesRead;
      if (remainingBytes < 0 || shouldStopAfter(request, digest)) return;
    }
  }

  public static boolean shouldStopAfter(BridgeRequest.DigestRequest request, RecordDigest digest) {
    return digest.failure != null && (request.stopAtFailure || digest.failure.isStopped());
  }

  /** Reads `selectedSplits` into `digest`, and stops at the first failure. */
  public final void readSplits(SelectedSplits selectedSplits, RecordDigest digest) throws IOException {
    try {
      for (int i = 0; i < selectedSplits.splits.size(); i++) {
        cursor = new SplitCursor(
          selectedSplits.input,
          selectedSplits.splits.get(i),
          selectedSplits.firstIndex + i
        );
        digest.readSplit(cursor, selectedSplits.firstIndex + i);
      }
    } catch (Throwable error) {
      digest.failure = locateFailure(FailureFactory.fromThrowable(error));
      cursor.abort();
    }
    cursor = null;
  }

  /** Adds the position in the current split to `failure`, and returns `failure`. */
  public final Failure locateFailure(Failure failure) {
    SplitCursor currentCursor = cursor;
    if (currentCursor != null) currentCursor.fail(failure);
    return failure;
  }

  /** Appends a digest with `failure` for the interrupted selection, and returns `results`. */
  public final List<JsonObject> appendFailure(List<JsonObject> results, Failure failure) {
    RecordDigest digest = new RecordDigest(null, false);
    digest.failure = locateFailure(failure);
    results.add(digest.toJson());
    return results;
  }
}
