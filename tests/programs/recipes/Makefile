# A build in which one generated file holds up the link, however many jobs run.
OBJECTS := server.o bench.o tables.o

libshop.a: $(OBJECTS)
	@ar rc $@ $^

%.o: %.c
	@gcc -c $< -o $@

tables.c: make_tables.py
	@python3 make_tables.py >$@
