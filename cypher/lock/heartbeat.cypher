// Firewalls and load balancers drop a connection that stays idle.
RETURN 1
