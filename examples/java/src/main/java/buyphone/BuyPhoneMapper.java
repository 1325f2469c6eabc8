package buyphone;

import java.io.IOException;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Mapper;

/** Turns a product and its customers into one purchase for each customer. */
public class BuyPhoneMapper extends Mapper<Text, BuyPhoneBean, Text, Text> {

  private final Text customer = new Text();
  private final Text purchase = new Text();
  private double minPrice;

  @Override
  protected void setup(Context context) {
    minPrice = context.getConfiguration().getDouble("buyphone.least.price", 0);
  }

  @Override
  protected void map(Text product, BuyPhoneBean sale, Context context)
    throws IOException, InterruptedException {
    if (sale.getPrice() < minPrice) {
      context.getCounter("BuyPhone", "Too cheap").increment(1);
      return;
    }
    purchase.set(product + " at " + sale.getPrice());
    for (String id : sale.getCustomers()) {
      customer.set(id);
      context.write(customer, purchase);
      context.getCounter("BuyPhone", "Purchases").increment(1);
    }
  }
}
