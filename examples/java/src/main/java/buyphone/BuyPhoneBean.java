package buyphone;

import java.io.DataInput;
import java.io.DataOutput;
import java.io.IOException;
import org.apache.hadoop.io.Writable;

public class BuyPhoneBean implements Writable {

  private String name = "";
  private double price;
  private String customers = "";

  public void set(String name, double price, String customers) {
    this.name = name;
    this.price = price;
    this.customers = customers;
  }

  public double getPrice() {
    return price;
  }

  public String[] getCustomers() {
    return customers.isEmpty() ? new String[0] : customers.split(",");
  }

  @Override
  public void write(DataOutput out) throws IOException {
    out.writeUTF(name);
    out.writeDouble(price);
    out.writeUTF(customers);
  }

  @Override
  public void readFields(DataInput in) throws IOException {
    set(in.readUTF(), in.readDouble(), in.readUTF());
  }
}
