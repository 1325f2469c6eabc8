package inputformat.bridge.mapper;

import inputformat.bridge.protocol.Failure;
import inputformat.bridge.protocol.FailureException;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.conf.Configuration;

/**
 * Validates that properties can be written to job.xml, the file that passes them to the tasks. XML 1.0 does
 * not allow most control characters.
 */
public final class JobXmlValidator {

  private static final Pattern INVALID_XML_CHARACTER = Pattern.compile(
    "[^\\t\\n\\r\\x20-\\uD7FF\\uE000-\\uFFFD\\x{10000}-\\x{10FFFF}]"
  );

  private JobXmlValidator() {}

  /** Throws if this Hadoop version cannot write a property of `conf` to job.xml and read it back. */
  public static void validateProperties(Configuration conf) throws FailureException {
    for (Map.Entry<String, String> property : conf) {
      Matcher matcher = INVALID_XML_CHARACTER.matcher(property.getKey() + property.getValue());
      if (!matcher.find() || canRoundTrip(property)) continue;
      Failure failure = new Failure(
        "invalid-xml-property",
        String.format("U+%04X", matcher.group().codePointAt(0))
      );
      failure.key = property.getKey();
      throw new FailureException(failure);
    }
  }

  private static boolean canRoundTrip(Map.Entry<String, String> property) {
    Configuration sourceConf = new Configuration(false);
    sourceConf.set(property.getKey(), property.getValue());
    try {
      ByteArrayOutputStream xml = new ByteArrayOutputStream();
      sourceConf.writeXml(xml);
      Configuration parsedConf = new Configuration(false);
      parsedConf.addResource(new ByteArrayInputStream(xml.toByteArray()));
      return parsedConf.getRaw(property.getKey()) != null;
    } catch (IOException | RuntimeException ignored) {
      return false;
    }
  }
}
