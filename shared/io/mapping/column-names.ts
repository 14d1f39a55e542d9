/** Column keys of users, shared by every kind of file. */
export const USER_NAMES =
  'user userid customerid customeruserid customeruser customerno customernumber clientid memberid membernumber accountid ' +
  'reviewerid buyerid uid username kundennummer kundennr kunde idclient idcliente customer client cliente usuario ' +
  'utilisateur utente benutzer klant member buyer person reviewer critic email customeremail useremail buyeremail billingemail emailaddress';

/** Shared by events and items, so that both files choose the same kind of id. */
export const ITEM_ID_NAMES =
  'item itemid productid movieid stockcode sku productsku itemsku variantsku variantid articleid bookid songid trackid ' +
  'videoid gameid contentid businessid asin isbn productcode itemcode itemno itemnumber iid artikelnummer artikelnr ' +
  'idproduit idproducto listingid artistid animeid recipeid courseid';

/** Such a column may hold ids or titles. */
export const ITEM_WORDS =
  'product movie film book song track game article artikel produkt produit producto produto prodotto';

/** Column keys of order ids. */
export const ORDER_NAMES =
  'order orderid ordernumber orderno invoiceno invoice invoiceid invoicenumber basket basketid transactionid ' +
  'transaction transactionno receiptid billno bestellnummer bestellung commande pedido ordine';
