terraform import metallb_instance.this metallb-system/metallb
