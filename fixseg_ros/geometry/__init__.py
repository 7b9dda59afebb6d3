"""What the sensor says about shape. The only stage that knows the sensor."""
