package inputformat.bridge.reader;

import inputformat.bridge.protocol.ReaderDiagnostic;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.io.Text;

/**
 * Reports the records of one split that contain a Text that is not valid UTF-8. engine/anomalies/log.ts
 * applies the same rule.
 */
final class TextEncodingChecker {

  private static final int MAX_LOCATIONS = 1000;
  private static final int EXAMPLE_BYTES = 256;
  private static final long HIGH_BITS = 0x8080808080808080L;

  private final CharsetDecoder decoder = StandardCharsets.UTF_8.newDecoder();
  private final CharBuffer decodeBuffer = CharBuffer.allocate(256);
  private final Map<String, ReaderDiagnostic> diagnosticByAnomaly = new HashMap<>();

  void checkRecord(SplitCursor cursor) {
    if (!reportMalformedText(cursor, cursor.key)) reportMalformedText(cursor, cursor.value);
  }

  private boolean reportMalformedText(SplitCursor cursor, Object field) {
    int malformedOffset = field instanceof Text ? findMalformedByte((Text) field) : -1;
    String path = malformedOffset < 0 ? null : cursor.getCurrentPath();
    if (path == null) return false;
    Text text = (Text) field;
    int controlOffset = findControlByte(text);
    String anomaly = controlOffset < 0 ? "not-utf8" : "binary";
    ReaderDiagnostic diagnostic = diagnosticByAnomaly.get(anomaly);
    if (diagnostic == null || !path.equals(diagnostic.path)) {
      int exampleOffset = controlOffset < 0 ? malformedOffset : controlOffset;
      int length = Math.min(EXAMPLE_BYTES, text.getLength() - exampleOffset);
      diagnostic = new ReaderDiagnostic("anomaly", path, cursor.recordIndex);
      diagnostic.anomaly = anomaly;
      diagnostic.count = 0L;
      diagnostic.recordIndexes = new ArrayList<>();
      diagnostic.offsets = new ArrayList<>();
      diagnostic.example = new String(text.getBytes(), exampleOffset, length, StandardCharsets.ISO_8859_1);
      diagnosticByAnomaly.put(anomaly, diagnostic);
      cursor.diagnostics.add(diagnostic);
    }
    diagnostic.lastOffset = cursor.recordIndex;
    diagnostic.count++;
    if (diagnostic.recordIndexes.size() < MAX_LOCATIONS) diagnostic.recordIndexes.add(cursor.recordIndex);
    return true;
  }

  private int findMalformedByte(Text text) {
    byte[] bytes = text.getBytes();
    int length = text.getLength();
    ByteBuffer buffer = ByteBuffer.wrap(bytes);
    int offset = 0;
    while (offset + Long.BYTES <= length && (buffer.getLong(offset) & HIGH_BITS) == 0) offset += Long.BYTES;
    while (offset < length && bytes[offset] >= 0) offset++;
    if (offset == length) return -1;
    ByteBuffer remainingBytes = ByteBuffer.wrap(bytes, offset, length - offset);
    decoder.reset();
    CoderResult result;
    do {
      decodeBuffer.clear();
      result = decoder.decode(remainingBytes, decodeBuffer, true);
    } while (result.isOverflow());
    return result.isError() ? remainingBytes.position() : -1;
  }

  private static int findControlByte(Text text) {
    byte[] bytes = text.getBytes();
    for (int offset = 0; offset < Math.min(text.getLength(), 16 * EXAMPLE_BYTES); offset++) {
      byte byteValue = bytes[offset];
      if (
        byteValue == 0 || (byteValue >= 5 && byteValue <= 8) || (byteValue >= 0x0e && byteValue <= 0x1a)
      ) return offset;
    }
    return -1;
  }
}
