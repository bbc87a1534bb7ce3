"""A Spark job whose second query is skewed: nine rows in ten have one key.

tests/fixtures/spark-skew holds a recording of it, and its event log.
"""

from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

builder = SparkSession.builder.config("spark.sql.shuffle.partitions", 8)
spark = builder.config("spark.sql.adaptive.enabled", False).getOrCreate()
customer = F.when(F.col("id") % 10 > 0, 0).otherwise(F.col("id"))
orders = spark.range(0, 6_000_000, numPartitions=4).withColumn("customer", customer)

spark.sparkContext.setJobDescription("count orders")
orders.count()

spark.sparkContext.setJobDescription("rank orders")
rank = F.rank().over(Window.partitionBy("customer").orderBy(F.hash("id")))
orders.select(rank.alias("rank")).agg(F.max("rank")).collect()
