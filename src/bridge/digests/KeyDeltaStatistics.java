package inputformat.bridge.digests;

import inputformat.bridge.protocol.JsonObject;
import java.io.Serializable;

/** Statistics on the differences between consecutive integer keys, as in common/data/digest.ts. */
final class KeyDeltaStatistics implements Serializable {

  private static final long serialVersionUID = 1;
  private static final int MAX_DIGITS = 15;

  private boolean isAscending = true;
  private long maxDelta;
  private long deltaSum;
  private boolean hasDeltaOfOne;
  private long previousKey;
  private int remainingPartCount;

  void beginSplit(int partCount) {
    previousKey = -1;
    remainingPartCount = partCount - 1;
  }

  void addKey(byte[] text, int length) {
    if (!isAscending) return;
    long key = 0;
    isAscending = length > 0 && length <= MAX_DIGITS;
    for (int i = 0; isAscending && i < length; i++) {
      isAscending = text[i] >= '0' && text[i] <= '9';
      key = 10 * key + text[i] - '0';
    }
    boolean isRestart = key <= previousKey;
    if (isRestart && remainingPartCount-- <= 0) isAscending = false;
    boolean isFirst = isRestart || previousKey < 0;
    long delta = isFirst ? key : key - previousKey;
    maxDelta = Math.max(maxDelta, delta);
    deltaSum += delta;
    hasDeltaOfOne |= delta == 1 && !isFirst;
    previousKey = key;
  }

  void merge(KeyDeltaStatistics next) {
    isAscending &= next.isAscending;
    maxDelta = Math.max(maxDelta, next.maxDelta);
    deltaSum += next.deltaSum;
    hasDeltaOfOne |= next.hasDeltaOfOne;
  }

  JsonObject toJson() {
    return isAscending
      ? JsonObject.of("max", maxDelta).with("sum", deltaSum).with("hasConsecutiveKeys", hasDeltaOfOne)
      : null;
  }
}
