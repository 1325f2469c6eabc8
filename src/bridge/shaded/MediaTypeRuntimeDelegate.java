package inputformat.bridge.shaded;

import org.apache.hadoop.shaded.javax.ws.rs.core.Application;
import org.apache.hadoop.shaded.javax.ws.rs.core.Link;
import org.apache.hadoop.shaded.javax.ws.rs.core.MediaType;
import org.apache.hadoop.shaded.javax.ws.rs.core.Response;
import org.apache.hadoop.shaded.javax.ws.rs.core.UriBuilder;
import org.apache.hadoop.shaded.javax.ws.rs.core.Variant;
import org.apache.hadoop.shaded.javax.ws.rs.ext.RuntimeDelegate;

/**
 * A minimal JAX-RS RuntimeDelegate that parses media types. The Hadoop 3.5.0 client jars omit Jersey,
 * although their WebHDFS client needs Jersey to parse each response's Content-Type. A cluster provides
 * Jersey. This class is compiled only against the 3.5.0 client jars.
 */
public final class MediaTypeRuntimeDelegate extends RuntimeDelegate {

  private static final class MediaTypeHeaderDelegate implements HeaderDelegate<MediaType> {

    /** Ignores the media type's parameters, since the WebHDFS client compares only the type. */
    @Override
    public MediaType fromString(String value) {
      String[] typeAndSubtype = value.split(";", 2)[0].split("/", -1);
      if (typeAndSubtype.length != 2) throw new IllegalArgumentException("Not a media type: " + value);
      return new MediaType(typeAndSubtype[0].trim(), typeAndSubtype[1].trim());
    }

    @Override
    public String toString(MediaType type) {
      return type.getType() + "/" + type.getSubtype();
    }
  }

  private static UnsupportedOperationException createUnsupportedException() {
    return new UnsupportedOperationException(
      "This JAX-RS operation requires Jersey, which the Hadoop 3.5.0 client jars do not include."
    );
  }

  @Override
  @SuppressWarnings("unchecked")
  public <T> HeaderDelegate<T> createHeaderDelegate(Class<T> type) {
    if (type != MediaType.class) throw createUnsupportedException();
    return (HeaderDelegate<T>) new MediaTypeHeaderDelegate();
  }

  @Override
  public UriBuilder createUriBuilder() {
    throw createUnsupportedException();
  }

  @Override
  public Response.ResponseBuilder createResponseBuilder() {
    throw createUnsupportedException();
  }

  @Override
  public Variant.VariantListBuilder createVariantListBuilder() {
    throw createUnsupportedException();
  }

  @Override
  public <T> T createEndpoint(Application application, Class<T> type) {
    throw createUnsupportedException();
  }

  @Override
  public Link.Builder createLinkBuilder() {
    throw createUnsupportedException();
  }
}
