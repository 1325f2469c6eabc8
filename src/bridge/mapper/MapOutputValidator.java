package inputformat.bridge.mapper;

import inputformat.bridge.protocol.FailureException;
import java.io.IOException;
import java.util.function.ToIntBiFunction;
import java.util.stream.Stream;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.WritableComparable;
import org.apache.hadoop.io.serializer.SerializationFactory;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.Partitioner;
import org.apache.hadoop.mapreduce.task.JobContextImpl;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Rejects the output pairs that a Hadoop task would reject. With reducers, the sort buffer checks each pair
 * against the map output classes. Without reducers, only the OutputFormat checks each pair, against the job
 * output classes.
 */
final class MapOutputValidator {

  /**
   * The keys that declare a job's output classes or its Mapper. If none is set, the Mapper was selected
   * manually and no job declares its output classes.
   */
  private static final String[] OUTPUT_DECLARATION_KEYS = {
    "mapreduce.map.output.key.class",
    "mapreduce.map.output.value.class",
    "mapreduce.job.output.key.class",
    "mapreduce.job.output.value.class",
    MapperJob.MAPPER_DECLARED_KEY,
  };

  private final DataOutputBuffer serializationBuffer = new DataOutputBuffer();
  private final boolean hasReducers;
  private Class<?> keyClass;
  private Class<?> valueClass;
  /** Null unless the job has several reducers. */
  private ToIntBiFunction<Object, Object> partitioner;
  private int partitionCount;
  /** Null unless the job has reducers and declares its output classes. */
  private SortValidator sortValidator;

  MapOutputValidator(JobConf conf, boolean isMapredApi) throws FailureException, ClassNotFoundException {
    hasReducers = conf.getNumReduceTasks() > 0;
    if (hasReducers) SortValidator.validateProperties(conf);
    if (Stream.of(OUTPUT_DECLARATION_KEYS).allMatch(key -> conf.getRaw(key) == null)) return;
    if (!hasReducers && !writesSequenceFiles(conf, isMapredApi)) return;
    keyClass = hasReducers ? conf.getMapOutputKeyClass() : conf.getOutputKeyClass();
    valueClass = hasReducers ? conf.getMapOutputValueClass() : conf.getOutputValueClass();
    if (!hasReducers) return;
    checkSortBuffer(conf);
    partitionCount = conf.getNumReduceTasks();
    if (partitionCount > 1) partitioner = createPartitioner(conf, isMapredApi);
  }

  @SuppressWarnings("unchecked")
  private ToIntBiFunction<Object, Object> createPartitioner(JobConf conf, boolean isMapredApi)
    throws ClassNotFoundException {
    if (isMapredApi) {
      org.apache.hadoop.mapred.Partitioner<Object, Object> mapredPartitioner = ReflectionUtils.newInstance(
        conf.getPartitionerClass(),
        conf
      );
      return (key, value) -> mapredPartitioner.getPartition(key, value, partitionCount);
    }
    Partitioner<Object, Object> mapreducePartitioner = (Partitioner<
      Object,
      Object
    >) ReflectionUtils.newInstance(new JobContextImpl(conf, null).getPartitionerClass(), conf);
    return (key, value) -> mapreducePartitioner.getPartition(key, value, partitionCount);
  }

  /** Performs the checks that a task makes when it initializes its sort buffer, before the first record. */
  private void checkSortBuffer(JobConf conf) throws FailureException {
    boolean hasComparator = conf.getRaw("mapreduce.job.output.key.comparator.class") != null;
    if (!hasComparator && !WritableComparable.class.isAssignableFrom(keyClass)) throw new FailureException(
      "unsortable",
      keyClass.getName()
    );
    SerializationFactory serializations = new SerializationFactory(conf);
    for (Class<?> type : new Class<?>[] { keyClass, valueClass })
      if (serializations.getSerialization(type) == null) throw new FailureException(
        "unserializable",
        type.getName()
      );
    // The default comparator creates two keys, which fails without a constructor that takes no arguments.
    sortValidator = new SortValidator(conf.getOutputKeyComparator());
  }

  private static boolean writesSequenceFiles(JobConf conf, boolean isMapredApi) {
    String name = conf.getTrimmed(
      isMapredApi ? "mapred.output.format.class" : "mapreduce.job.outputformat.class",
      ""
    );
    if (name.endsWith(".LazyOutputFormat")) name = conf.getTrimmed(
      "mapreduce.output.lazyoutputformat.outputformat",
      ""
    );
    return name.matches("org\\.apache\\.hadoop\\.mapred.*\\.(Sequence|Map)FileOutputFormat");
  }

  void validatePair(Object key, Object value) throws IOException {
    if (keyClass == null) return;
    checkClass("key", key, keyClass);
    checkClass("value", value, valueClass);
    int partition = partitioner == null ? 0 : partitioner.applyAsInt(key, value);
    if (partitioner != null && (partition < 0 || partition >= partitionCount)) throw new IOException(
      "Illegal partition for " + key + " (" + partition + ")"
    );
    // Serialize the pair, as the task would. A Writable with a null field fails here.
    serializationBuffer.reset();
    if (key instanceof Writable) {
      ((Writable) key).write(serializationBuffer);
      if (sortValidator != null) sortValidator.compareKey(partition, serializationBuffer);
    }
    if (value instanceof Writable) ((Writable) value).write(serializationBuffer);
  }

  private void checkClass(String fieldName, Object field, Class<?> expectedClass) throws IOException {
    if (field == null) throw new NullPointerException("The Mapper wrote a null " + fieldName);
    if (field.getClass() == expectedClass) return;
    String actualClassName = field.getClass().getName();
    throw new IOException(
      hasReducers
        ? "Type mismatch in " +
            fieldName +
            " from map: expected " +
            expectedClass.getName() +
            ", received " +
            actualClassName
        : "wrong " + fieldName + " class: " + actualClassName + " is not " + expectedClass
    );
  }
}
