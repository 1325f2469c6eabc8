<?xml version="1.0" encoding="UTF-8"?>
<catalog>
  <record id="1">
    <name>iPhone 8 Plus</name>
    <price>449.97</price>
  </record>
  <record id="2">
    <name>iPhone 7</name>
    <price>207.0</price>
  </record>
  <record id="3">
    <name>Pixel 2</name>
    <price>318.5</price>
  </record>
  <record id="4">
    <name>Galaxy S9</name>
    <price>402.0</price>
  </record>
  <record id="5">
    <name>华为 Mate 10</name>
    <price>365.25</price>
  </record>
  <record id="6">
    <name>Xperia XZ1</name>
    <price>289.99</price>
  </record>
</catalog>
