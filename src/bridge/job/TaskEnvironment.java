package inputformat.bridge.job;

import inputformat.bridge.code.UserClassLoader;
import inputformat.bridge.protocol.FailureException;
import inputformat.sandbox.Sandbox;
import inputformat.sandbox.SandboxLayer;
import java.util.Arrays;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.serializer.Deserializer;
import org.apache.hadoop.io.serializer.SerializationFactory;
import org.apache.hadoop.io.serializer.Serializer;
import org.apache.hadoop.mapred.JobConf;

/**
 * The isolated state that a map task has on a cluster: separate copies of the user's classes, the
 * configuration, the InputFormat and the split. The task also has a separate sandbox layer, so that reading a
 * split again returns the same result.
 */
public final class TaskEnvironment {

  public final TrackedJobConf conf;
  public final Object format;
  public final Object split;
  private final JobInput input;
  private final UserClassLoader loader;
  private final SandboxLayer layer;
  private final int confCheckpoint;

  public TaskEnvironment(JobInput input, Object plannedSplit) throws Exception {
    this.input = input;
    layer = input.layer.fork();
    conf = input.acquireConf();
    confCheckpoint = conf.getCheckpoint();
    loader = input.classes.acquireLoader();
    conf.setClassLoader(loader);
    activate();
    format = input.createFormat(conf);
    split =
      plannedSplit.getClass().getClassLoader() instanceof UserClassLoader ||
      JobInput.unwrapTaggedSplit(plannedSplit) != plannedSplit
        ? deserializeSplit(plannedSplit.getClass().getName(), serializeSplit(plannedSplit, conf), conf)
        : plannedSplit;
  }

  public void activate() {
    Thread.currentThread().setContextClassLoader(loader);
    Sandbox.enterLayer(layer);
  }

  /** Discards the files that the task wrote, whether it succeeded or failed. */
  public void discardWrites() {
    layer.dispose();
    Sandbox.enterLayer(input.layer);
  }

  /**
   * Releases the class loader and the configuration for reuse. Call this method only after the task has
   * completed normally.
   */
  public void release() {
    if (!layer.hasInitializerWrites()) input.classes.releaseLoader(loader);
    if (conf.rollBackTo(confCheckpoint)) input.idleConf.set(conf);
  }

  @SuppressWarnings("unchecked")
  public static byte[] serializeSplit(Object split, JobConf conf) throws Exception {
    Serializer<Object> serializer = new SerializationFactory(conf).getSerializer(
      (Class<Object>) split.getClass()
    );
    if (serializer == null) throw new FailureException("split-not-writable", split.getClass().getName());
    DataOutputBuffer bytes = new DataOutputBuffer();
    serializer.open(bytes);
    serializer.serialize(split);
    serializer.close();
    return Arrays.copyOf(bytes.getData(), bytes.getLength());
  }

  @SuppressWarnings("unchecked")
  public static Object deserializeSplit(String className, byte[] serializedSplit, JobConf conf)
    throws Exception {
    Deserializer<Object> deserializer = new SerializationFactory(conf).getDeserializer(
      (Class<Object>) conf.getClassByName(className)
    );
    DataInputBuffer bytes = new DataInputBuffer();
    bytes.reset(serializedSplit, serializedSplit.length);
    deserializer.open(bytes);
    return deserializer.deserialize(null);
  }
}
