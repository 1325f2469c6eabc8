"""Runs each "Copy as" snippet in the JSON list on standard input.

Writes a JSON list to the file sys.argv[1], with each snippet's records by partition, or its error message.
"""
import json
import sys

from pyspark import SparkConf, SparkContext

spark_conf = {'spark.ui.enabled': 'false', 'spark.driver.host': '127.0.0.1', 'spark.log.level': 'OFF'}
sc = SparkContext('local[1]', 'copy-as', conf=SparkConf().setAll(spark_conf.items()))
hadoop_conf = sc._jsc.hadoopConfiguration()


def collect_partitions(code):
    namespace = {'sc': sc}
    try:
        exec(code, namespace)
        return namespace['rdd'].glom().collect()
    except Exception as error:
        return str(error)[:400]
    finally:
        # The textFile snippet modifies the session's Hadoop configuration.
        hadoop_conf.clear()
        hadoop_conf.reloadConfiguration()


results = [collect_partitions(code) for code in json.load(sys.stdin)]
with open(sys.argv[1], 'w') as output_file:
    json.dump(results, output_file, default=repr)
sc.stop()
