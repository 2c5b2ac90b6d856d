"""The values that mentions carry: readings, ages, amounts of drink and smoking status."""
