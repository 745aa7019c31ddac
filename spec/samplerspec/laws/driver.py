from samplerspec.laws.book import Book

laws = Book("driver")
